"""The rollover engine against models of caching validators, under seeded schedules."""

import itertools
import random
from dataclasses import replace

import pytest

from pqdns import ALGORITHMS, InputError, algorithm_named
from pqdns.drills import engine, stages
from pqdns.drills.choices import MISTAKES, UNDER_WAY
from pqdns.drills.engine import Observed, Roll, Ttls
from pqdns.drills.stages import algorithm_of

SCHEDULES = 400
ROLLS = [
    ("zsk", "pre-publish", "p256", "p256"),
    ("ksk", "double-signature", "mldsa44", "mldsa44"),
    ("ksk", "double-ds", "p256", "p256"),
    ("csk", "pre-publish", "p256", "p256"),
    ("algorithm", "conservative", "p256", "mldsa44"),
    ("algorithm", "conservative", "uov", "p256"),
    ("dual", "conservative", "p256", "mldsa44"),
    ("finish", "conservative", "p256", "mldsa44"),
    ("undo", "conservative", "p256", "mldsa44"),
]
LIBERAL = ("algorithm", "liberal", "p256", "mldsa44")


def laid_out(kind, method, source, to, mistake=None):
    if kind in ("finish", "undo"):
        dual = laid_out("dual", None, source, to)[-1].content
        return stages.lay_out_exit(dual, to if kind == "finish" else source, mistake)
    return stages.lay_out(kind, stages.first_keys(kind, source), to, method, mistake)


def algorithms(labels):
    return set(map(algorithm_of, labels))


def takes_any_signature(keys, data, ds):
    """Each argument is the zone as it was when that RRset was cached. RFC 6840 §5.11."""
    is_anchored = ds & keys.keys & keys.key_signers
    return bool(is_anchored and data.data_signers & keys.keys) and not (
        keys.flaw == "expired" or data.flaw
    )


def demands_every_algorithm(keys, data, ds):
    """RFC 4035 §2.2, read as a rule for validators."""
    return (
        takes_any_signature(keys, data, ds)
        and algorithms(ds) == algorithms(ds & keys.keys & keys.key_signers)
        and algorithms(keys.keys) == algorithms(keys.keys & keys.key_signers)
        and algorithms(keys.keys) == algorithms(keys.keys & data.data_signers)
    )


def is_strict(keys, data, ds):
    """As our strict recursor is."""
    if not (strong := {label for label in ds if algorithm_named(algorithm_of(label)).post_quantum}):
        return takes_any_signature(keys, data, ds)
    usable = {label for label in keys.keys if algorithm_named(algorithm_of(label)).post_quantum}
    return takes_any_signature(replace(keys, keys=usable), data, strong)


class World:
    """A zone and its parent, with all that they ever served."""

    def __init__(self, first, ttls):
        self.ttls, self.zone, self.parent = ttls, [(-1e9, first)], [(-1e9, first.ds)]

    def observed(self):
        return Observed(self.zone[-1][1], self.parent[-1][1], self.ttls)

    def act(self, action, roll, now):
        if action == "publish":
            self.zone.append((now, roll.stage.content))
        else:
            self.parent.append((now, self.zone[-1][1].ds))

    def mixes(self):
        """Every choice of DNSKEY set, data and DS that one cache can hold at one moment."""

        def lives(history, ttl):
            ends = [start + ttl for start, _ in history[1:]] + [1e18]
            return [(start, end, value) for (start, value), end in zip(history, ends, strict=True)]

        held = map(lives, (self.zone, self.zone, self.parent), self.ttls)
        for starts, ends, values in (zip(*mix, strict=True) for mix in itertools.product(*held)):
            if max(starts) < min(ends):
                yield values

    def passes(self, model):
        return all(model(*mix) for mix in self.mixes())


def play(laid, ttls, chance=None):
    """Without `chance`, everything is punctual and nobody interferes."""
    roll, world, now = Roll(laid), World(laid[0].content, ttls), 0.0
    for _ in range(20_000):
        if roll.status not in UNDER_WAY:
            return roll, world
        if chance and chance.random() < 0.08:
            orders = ["pause", "step", "step", "resume", "resume", "rollback"]
            roll = engine.obey(roll, chance.choice(orders))
        roll, actions = engine.step(roll, now, world.observed())
        for action in actions:
            if chance and chance.random() < 0.3:
                # A slow signer or parent, or a worker that dies before it acts.
                now += chance.uniform(0, max(ttls))
                if chance.random() < 0.5:
                    continue
            world.act(action, roll, now)
        until = engine.wait(roll).until
        if chance:
            now += chance.choice([0, 0.1, chance.uniform(0, 2 * max(ttls))])
        if until and (not chance or chance.random() < 0.5):
            now = max(now, until)
    raise AssertionError("the roll never ended")


def schedules(roll):
    laid = laid_out(*roll)
    for seed in range(SCHEDULES):
        chance = random.Random(seed)
        ttls = Ttls(*(chance.choice([5, 60, 3600, 172_800]) for _ in Ttls._fields))
        ended, world = play(laid, ttls, chance)
        goal = laid[0 if ended.status == "rolled-back" else -1].content
        assert (world.observed().content, world.observed().ds) == (goal, goal.ds), seed
        yield ended, world


@pytest.mark.parametrize("roll", ROLLS, ids="-".join)
def test_a_conservative_roll_passes_every_validator_under_any_schedule(roll):
    ends = set()
    for ended, world in schedules(roll):
        assert world.passes(takes_any_signature)
        assert world.passes(demands_every_algorithm)
        assert world.passes(is_strict)
        ends.add((ended.status, ended.moves))
    # It was taken back from every stage, and also left to finish.
    last = len(laid_out(*roll)) - 1
    assert ends == {("done", last), *(("rolled-back", 2 * n) for n in range(last + 1))}


def test_a_liberal_roll_passes_only_validators_that_take_any_signature():
    worlds = [world for _, world in schedules(LIBERAL)]
    assert all(world.passes(takes_any_signature) and world.passes(is_strict) for world in worlds)
    assert not all(world.passes(demands_every_algorithm) for world in worlds)


@pytest.mark.parametrize("roll", [*ROLLS, LIBERAL], ids="-".join)
def test_every_wait_between_two_changes_is_needed(roll, monkeypatch):
    laid, whole = laid_out(*roll), engine.wait
    model = takes_any_signature if roll == LIBERAL else demands_every_algorithm
    uneven = (
        [] if roll == LIBERAL else [Ttls(*each) for each in itertools.permutations((5, 60, 900))]
    )
    for position, ttls in itertools.product(range(1, len(laid) - 1), [Ttls(60, 60, 60), *uneven]):
        for shortfall, is_safe in ((0, True), (0.01, False)):

            def cut(state, position=position, shortfall=shortfall):
                until, reason = whole(state)
                if until is not None and state.position == position:
                    until -= engine.PROPAGATION_SECONDS + shortfall
                return engine.Wait(until, reason)

            monkeypatch.setattr(engine, "wait", cut)
            assert play(laid, ttls)[1].passes(model) == is_safe, (laid[position].name, ttls)


@pytest.mark.parametrize("mistake", MISTAKES)
@pytest.mark.parametrize("roll", ROLLS[1:7], ids="-".join)
def test_each_mistake_breaks_the_zone_for_three_ttls_and_is_then_undone(roll, mistake):
    laid = laid_out(*roll, mistake)
    ended, world = play(laid, Ttls(60, 60, 60))
    assert not world.passes(takes_any_signature)
    made = next(n for n, stage in enumerate(laid) if stage.detour == "mistake")
    assert world.zone[made + 1][0] - world.zone[made][0] == 3 * 60
    assert (ended.status, ended.stage.content.flaw) == ("done", None)


def test_a_ttl_that_was_lowered_is_waited_out_as_it_was_served():
    laid = laid_out(*ROLLS[0])
    roll, world = Roll(laid), World(laid[0].content, Ttls(3600, 3600, 3600))
    for now in (0, 4000):
        roll, actions = engine.step(roll, now, world.observed())
    world.act(*actions, roll, 4000)
    roll, _ = engine.step(roll, 4000, replace(world.observed(), ttls=Ttls(5, 5, 5)))
    assert engine.wait(roll).until >= 4000 + 3600


def test_no_step_is_taken_until_the_parent_shows_the_ds():
    laid = laid_out(*ROLLS[1])
    roll = Roll(laid, position=2, origin=1)
    lagging = Observed(roll.stage.content, laid[0].content.ds, Ttls(5, 5, 5))
    for now in (0, 1e6):
        roll, actions = engine.step(roll, now, lagging)
        assert (roll.position, actions) == (2, ["update-parent"])


def test_every_pair_of_algorithms_can_be_rolled_either_way():
    for source, to in itertools.permutations([row.name for row in ALGORITHMS], 2):
        assert play(laid_out("algorithm", None, source, to), Ttls(5, 5, 5))[0].status == "done"


@pytest.mark.parametrize(
    ("roll", "cause"),
    [
        (("csk", None, "uov", "uov"), r"up to 88,\d\d\d bytes"),
        (("zsk", None, "uov", "uov"), "a DNS message holds 65,535"),
        (("zsk", None, "p256", "mldsa44"), "use kind algorithm"),
        (("algorithm", None, "p256", "p256"), "needs another algorithm"),
        (("ksk", "liberal", "p256", "p256"), "has no method"),
        (("zsk", None, "p256", "p256", "early-ds"), "changes the DS"),
    ],
)
def test_a_roll_that_cannot_be_is_refused(roll, cause):
    with pytest.raises(InputError, match=cause):
        laid_out(*roll)

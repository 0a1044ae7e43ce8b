// Has the browser resolve each name that the test bed hands out. Every request fails, as the
// listener has no certificate; but it notes the name, and so knows what did resolve.
const root = document.getElementById("probe");
const notice = document.getElementById("state");
const POOL_WAIT_MS = 60_000;
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

async function post(path, body, deadline = 0) {
  const reply = await fetch(`/api/v1/probes${path}`, { method: "POST", body: JSON.stringify(body) });
  const answer = await reply.json();
  if (reply.ok) return answer;
  const wait = 1000 * reply.headers.get("Retry-After");
  if (!wait || performance.now() + wait > deadline) throw new Error(answer.detail);
  notice.textContent = "Waiting for fresh zones …";
  await pause(wait);
  return post(path, body, deadline);
}

async function attempt(question, pace, runStarted) {
  const [started, signal] = [performance.now(), AbortSignal.timeout(1000 * pace.timeout_seconds)];
  const url = `https://${question.name.slice(0, -1)}:${root.dataset.port}/`;
  await fetch(url, { mode: "no-cors", credentials: "omit", signal }).catch(() => {});
  return {
    id: question.id,
    outcome: signal.aborted ? "timeout" : "failed",
    started_ms: Math.round(started - runStarted),
    milliseconds: Math.round(performance.now() - started),
  };
}

function show(state) {
  const from = state.addresses.length ? `the resolver at ${state.addresses.join(", ")}` : "the resolver that this browser uses";
  notice.textContent = `Testing ${from} …`;
  document.getElementById("progress").value = state.share_done;
  for (const { algorithm, verdict, cause } of state.verdicts) {
    const [, badge, text] = root.querySelector(`[data-algorithm="${algorithm}"]`).children;
    [badge.className, badge.textContent, text.textContent] = [`state ${verdict}`, verdict, cause];
  }
}

async function probe() {
  let state = await post("", { client: "browser" }, performance.now() + POOL_WAIT_MS);
  const [started, pace, asked, flying, landed] = [performance.now(), state.pace, new Set(), new Map(), []];
  while (!state.report) {
    // A question that has stalled gives up its place.
    const young = [...flying.values()].filter((since) => performance.now() - since < 1000 * pace.stalled_seconds);
    const waiting = state.questions.filter((question) => !asked.has(question.id));
    for (const question of waiting.slice(0, Math.max(0, pace.at_once - young.length))) {
      asked.add(question.id);
      const flight = attempt(question, pace, started).then((result) => {
        flying.delete(flight);
        landed.push(result);
      });
      flying.set(flight, performance.now());
    }
    await Promise.race([Promise.all(flying.keys()), pause(100)]);
    if (landed.length || !flying.size) show((state = await post(`/${state.id}/attempts`, { attempts: landed.splice(0) })));
  }
  const link = new URL(state.report.url).pathname;
  root.innerHTML = await (await fetch(`${link}?part`)).text();
  if (state.addresses.length) document.getElementById("resolver").textContent = state.addresses.join(", ");
  history.replaceState(null, "", link);
}

probe().catch((error) => {
  [notice.className, notice.textContent] = ["notice broken", `The test could not run: ${error.message}.`];
  root.querySelectorAll("progress, .verdicts").forEach((part) => part.remove());
});

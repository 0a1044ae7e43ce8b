"""Reports as JUnit XML: a suite for each resolver, and a case for each algorithm."""

from collections.abc import Sequence
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

BROKEN = ("breaks-on-size", "breaks-on-algorithm", "false-ad")


def faults(report: dict[str, Any]) -> dict[str, str]:
    """By algorithm: what is broken, or worse than in the report that it was compared with."""
    worse = {
        change["algorithm"]: f"It was {change['before']}, and is now {change['after']}."
        for change in report.get("changes") or ()
        if change["is_worse"]
    }
    rows = report["algorithms"]
    return worse | {row["algorithm"]: row["cause"] for row in rows if row["verdict"] in BROKEN}


def to_junit(reports: Sequence[dict[str, Any]]) -> bytes:
    suites = Element("testsuites", name="pqdns probe")
    for report in reports:
        suite, failed = SubElement(suites, "testsuite", name=report["resolver"]), faults(report)
        for row in report["algorithms"]:
            name, verdict = row["algorithm"], row["verdict"]
            case = SubElement(suite, "testcase", name=name, classname=report["resolver"])
            if name in failed:
                SubElement(case, "failure", type=verdict, message=failed[name])
            elif verdict == "inconclusive":
                SubElement(case, "error", type=verdict, message=row["cause"])
            events = ("{at_ms:>6} ms  {seen_by:<6}  {text}".format(**e) for e in row["evidence"])
            SubElement(case, "system-out").text = "\n".join([f"{verdict}: {row['cause']}", *events])
        for count, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            suite.set(count, str(len(suite.findall(f".//{tag}"))))
    indent(suites)
    return bytes(tostring(suites, "utf-8", xml_declaration=True))

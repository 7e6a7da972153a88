"""Verify an index's checksums and invariants. The exit status is 1 if it is damaged."""

import argparse

from bothways.cli.output import add_json_argument, counted, print_json
from bothways.text.display import harmless

DAMAGED = 1


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("index", metavar="INDEX", help="an index's folder")
    parser.add_argument("--repair", action="store_true", help="rebuild what derives from the stored documents")
    add_json_argument(parser)


def run(arguments: argparse.Namespace) -> int:
    from bothways import check

    report = check(arguments.index, repair=arguments.repair)
    if arguments.json:
        print_json({"ok": report.ok, "problems": report.problems, "repaired": report.repaired})
    else:
        for verdict, findings in (("repaired", report.repaired), ("damaged", report.problems)):
            for finding in findings:
                print(f"{verdict}: {harmless(finding)}")
        advice = "Restore a backup, or index the sources again" if arguments.repair else "Try --repair"
        print("ok" if report.ok else f"{counted(len(report.problems), 'problem')}. {advice}.")
    return 0 if report.ok else DAMAGED

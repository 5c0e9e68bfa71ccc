#!/usr/bin/env python3
"""A referee that keeps a dragon, decides who hits it, and pays gold to whoever slays it.

Its arguments go to `neighbourcast node --stdio`. A player strikes by sending any message to the
dragon. No player can change the dragon or the gold, whatever its game has been altered to do.
"""

import json
import math
import os
import subprocess
import sys
from collections import deque
from typing import Any

Event = dict[str, Any]

HEALTH = 3
REACH = 5.0
BOUNTY = 10
GOLD = "player/referee/gold"


class Referee:
    def __init__(self, flags: list[str]) -> None:
        command = [os.environ.get("NEIGHBOURCAST", "neighbourcast"), "node", "--stdio", *flags]
        self.node = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
        )
        self.unread: deque[Event] = deque()

    def read(self) -> Event:
        assert self.node.stdout
        line = self.node.stdout.readline()
        if not line:
            sys.exit(self.node.wait())
        event: Event = json.loads(line)
        return event

    def ask(self, **command: object) -> Event:
        """Gives the answer, which has the command's tag. Other events wait their turn."""
        assert self.node.stdin
        print(json.dumps({**command, "tag": "asked"}), file=self.node.stdin, flush=True)
        while (event := self.read()).get("tag") != "asked" or event.get("earlier"):
            self.unread.append(event)
        return event

    def judge(self, striker: str, target: str) -> str:
        peers = {it["peer"]: it for it in self.ask(cmd="view")["peers"]}
        objects = {it["object"]: it for it in self.ask(cmd="objects")["objects"]}
        peer, dragon = peers.get(striker), objects.get(target)
        if not peer or not dragon:
            return "came too late"
        if math.dist((peer["x"], peer["y"]), (dragon["x"], dragon["y"])) > REACH:
            return "missed"
        change = {"object": target, "if_version": dragon["version"]}
        health = int(dragon["data"]) - 1
        if health > 0:
            changes, verdict = [{**change, "data": str(health)}], "hit the dragon"
        else:
            gold = self.ask(cmd="get", record=GOLD, player=peer["player"])
            if gold["event"] == "error":
                return "must strike again"
            pay = {"record": GOLD, "player": peer["player"], "if_version": gold["version"]}
            pay["data"] = str(int(gold["data"] or 0) + BOUNTY)
            # The dragon dies and the gold is paid in one step, so a crash cannot part them.
            changes, verdict = [{**change, "remove": True}, pay], f"won {BOUNTY} gold"
        is_made = self.ask(cmd="transact", changes=changes).get("won")
        return verdict if is_made else "must strike again"

    def run(self) -> None:
        joined = self.read()
        if not joined.get("referee"):
            sys.exit(f"Start the tracker with --referee {joined['id']}, or show a referee's ticket")
        dragon = {"key": "dragon", "persistent": True, "access": "referee", "respawn": 60}
        self.ask(cmd="spawn", x=0, y=0, data=str(HEALTH), **dragon)
        while True:
            event = self.unread.popleft() if self.unread else self.read()
            if event["event"] == "object_message":
                print(event["from"], self.judge(event["from"], event["object"]), flush=True)


if __name__ == "__main__":
    Referee(sys.argv[1:]).run()

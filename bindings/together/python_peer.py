"""The Python peer of `together.py`, which says what it must do and print."""

import math
import sys
import time

from neighbourcast import Event, Message, Node, ObjectEntered, Taken

items: list[str] = []


def handle(node: Node, event: Event) -> None:
    match event:
        case ObjectEntered(object=item):
            items.append(item.id)
            print("item")
        case Message(sender=sender, text=text):
            print("hears", next(it.name for it in node.view() if it.id == sender), text)
            if text == "speak":
                node.cast("héllo from python")
            elif text == "grab":
                node.take(items[0])
        case Taken(data=bytes(data)):
            print("took", data.decode())
        case Taken(refusal=refusal):
            print("missed", refusal)


with Node(sys.argv[1], name="python", at=(0, 30), listen="127.0.0.1:0", join_timeout=60) as node:
    while True:
        node.move_to((10 * math.sin(time.monotonic()), 30))
        for peer in node.view():
            print("sees", peer.name, *peer.interpolated.position[:2])
        while event := node.poll_event():
            handle(node, event)
        time.sleep(0.03)

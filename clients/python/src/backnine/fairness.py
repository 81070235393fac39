"""Checks that a finished match's cards follow from the commitment and the nonces.

This file stands alone: it needs only `cryptography`, so it can be read, copied and run by
someone who trusts nothing else here. docs/fairness.md specifies it, and says what it proves.
"""

from __future__ import annotations

import argparse
import base64
import gzip
import hashlib
import io
import json
import os
import re
import struct
import sys
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from cryptography.hazmat.primitives.ciphers import Cipher
from cryptography.hazmat.primitives.ciphers.algorithms import ChaCha20

__all__ = ["MismatchError", "Receipt", "Report", "check", "deal_key", "shuffle"]

_Json = dict[str, Any]
_MAX_LOG_BYTES, _MAX_CARDS = 256 << 20, 65536
_MOVE_NO_CARD = {"joined", "started", "knocked", "wentOut", "left", "matchEnded"}
_MOVE_NO_CARD |= {"seatChanged", "seatsDropped", "clockChanged", "passed", "chose"}
_ON_ANY_EVENT = {"seq", "time", "timedOut", "remarks"}
_MALFORMED = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError, struct.error)


class MismatchError(Exception):
    """The log is unreadable or unfinished, or is not what the commitment and nonces give."""


@dataclass
class Receipt:
    """What a player kept. The first three count only if known before its nonce was sent."""

    commitment: bytes | None = None
    nonces: dict[int, bytes] = field(default_factory=dict)
    """By seat as joined: the player's own, and any other that it can vouch for."""
    rules: _Json | None = None
    """The match's `Rules`, as proto JSON."""
    events: list[_Json] = field(default_factory=list)
    """The `SeenEvent`s that it was shown during play, as proto JSON."""

    def save(self, path: str | os.PathLike[str]) -> None:
        nonces = {seat: nonce.hex() for seat, nonce in self.nonces.items()}
        commitment = self.commitment and self.commitment.hex()
        kept = {**vars(self), "commitment": commitment, "nonces": nonces}
        Path(path).write_text(json.dumps(kept) + "\n")

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Receipt:
        try:
            kept = json.loads(Path(path).read_bytes(), object_hook=_camel_case)
            nonces = {int(seat): _typed(nonce) for seat, nonce in kept.get("nonces", {}).items()}
            commitment = _typed(kept["commitment"]) if kept["commitment"] else None
            return cls(commitment, nonces, kept.get("rules"), kept.get("events", []))
        except _MALFORMED as error:
            raise ValueError(f"{path} is not a receipt: {error!r}") from None


@dataclass(frozen=True)
class Report:
    """Every shuffle and card of the log is right. `caveats` says what that leaves open."""

    shuffles: int
    cards: int
    caveats: list[str]

    @property
    def proven(self) -> bool:
        """The server could not choose the cards, and showed this player the ones it dealt."""
        return not self.caveats

    def __str__(self) -> str:
        verdict = "fair" if self.proven else "consistent, but not proven fair"
        head = f"{verdict}: {self.shuffles} shuffles and {self.cards} cards follow from the seed"
        return "\n- ".join([head, *self.caveats])


def deal_key(seed: bytes, nonces: Sequence[bytes]) -> bytes:
    """The key of all of a match's shuffles, from a nonce for each seat in order."""
    mixed = b"".join(bytes([len(nonce)]) + nonce for nonce in nonces)
    return hashlib.sha256(b"backnine deal" + seed + mixed).digest()


def shuffle(cards: Sequence[str], key: bytes, purpose: int, hole: int, number: int) -> list[str]:
    """Sorted cards, in the order that one shuffle gives them."""
    # This library takes the block counter, 0, as the first four bytes of the nonce.
    nonce = struct.pack("<4I", 0, purpose, hole, number)
    keystream = Cipher(ChaCha20(key, nonce), mode=None).encryptor()
    cards = list(cards)
    for i in range(len(cards) - 1, 0, -1):
        while True:
            m = int.from_bytes(keystream.update(b"\0\0"), "little") * (i + 1)
            if m % 65536 >= 65536 % (i + 1):
                break
        cards[i], cards[m // 65536] = cards[m // 65536], cards[i]
    return cards


def check(log: bytes, receipt: Receipt) -> Report:
    """Checks a log file against what a player kept, or raises `MismatchError`."""
    where = "the log"
    try:
        header, *events = _objects(log)
        where = "the header"
        _expect("the log format", min(max(int(header["format"]), 1), 2), int(header["format"]))
        seed = _base64(header["seed"])
        commitment = hashlib.sha256(seed).hexdigest()
        _expect("the seed's hash", _base64(header["commitment"]).hex(), commitment)
        if receipt.commitment is not None:
            _expect("the seed's hash", receipt.commitment.hex(), commitment)
        if receipt.rules is not None:
            _expect("the deck and grid", _layout(receipt.rules), _layout(header["rules"]))
        where = "the nonces"
        joined, seats, freed = _nonces(events, len(header["players"]))
        # A nonce does not count if its player left before the deal, or the host chose the seed.
        kept = {seat: nonce for seat, nonce in receipt.nonces.items() if (seat, nonce) not in freed}
        receipt = replace(receipt, nonces={} if "seed" in header.get("practice", {}) else kept)
        for seat, nonce in receipt.nonces.items():
            _expect(f"seat {seat}'s nonce", nonce.hex(), joined.get(seat, b"").hex())
        nonces = [joined.get(seat, b"") for seat in seats]
        table = _Table(header, len(seats), deal_key(seed, nonces))
        shown = {int(event["seq"]): event for event in receipt.events}
        for seq, event in enumerate(events, 1):
            where = f"event {seq}"
            _expect("its number", seq, int(event["seq"]))
            table.follow(event)
            if seq in shown:
                table.compare(shown.pop(seq), event)
        where = "the end"
        if not events or "matchEnded" not in events[-1]:
            raise MismatchError("the log stops before the match ends")
        _expect("events that you saw after it", [], sorted(shown))
        _expect("the seed", seed.hex(), _base64(events[-1]["matchEnded"]["seed"]).hex())
        return Report(table.shuffles, table.cards, list(_caveats(header, events, receipt, joined)))
    except MismatchError as error:
        raise MismatchError(f"{where}: {error}") from None
    except (*_MALFORMED, EOFError, OSError, RecursionError, zlib.error) as error:
        raise MismatchError(f"{where} cannot be read: {error!r}") from None


def _caveats(
    header: _Json, events: list[_Json], receipt: Receipt, joined: dict[int, bytes]
) -> Iterator[str]:
    if "fork" in header:
        yield "it is a fork: its first cards come from another match, and were not checked"
    elif "practice" in header:
        yield "it is a practice match: its host could choose or see the cards"
    if receipt.commitment is None:
        yield "you kept no commitment, so the server could have chosen its seed last"
    if not any(receipt.nonces.values()):
        yield "no nonce of yours is in the deals, so the server could have picked its seed"
    for seat, player in enumerate(header["players"]):
        # An empty nonce counts too, for a player: the server could have dropped theirs.
        chose = joined.get(seat) or (seat in joined and player.get("kind") != "PLAYER_KIND_BOT")
        if chose and seat not in receipt.nonces:
            yield f"seat {seat}'s nonce may have been chosen after yours: ask its player for it"
    if receipt.rules is None:
        yield "you kept no rules: compare the order of the log's cards with the published game"
    if len({event["seq"] for event in receipt.events}) < len(events):
        yield "you did not keep every event: compare the log's cards with those that you saw"
    reason = events[-1]["matchEnded"].get("reason")
    if reason in ("END_REASON_ABORTED", "END_REASON_EXPIRED"):
        yield "the match was stopped early, which a server could do to deals that it dislikes"


class _Table:
    """Where each card lies. It knows no rule of play, only how events move cards."""

    def __init__(self, header: _Json, seats: int, key: bytes) -> None:
        kinds, packs, extra_pack_at, self._slots = _layout(header["rules"])
        packs += sum(at <= seats for at in extra_pack_at)
        if sum(abs(count * packs) for _, _, count in kinds) > _MAX_CARDS:
            raise MismatchError(f"the deck has more than {_MAX_CARDS} cards")
        self._deck = [name for name, _, count in kinds for _ in range(count * packs)]
        self._order = {name: place for place, (name, _, _) in enumerate(kinds)}
        self._stacks = [d.get("cards", []) for d in header.get("practice", {}).get("decks", [])]
        self._inherited = int(header.get("fork", {}).get("seq", 0))
        self._key = key
        self._seq = self._picks = self._hole = self._reshuffles = self.shuffles = self.cards = 0
        self._grids: dict[int, dict[int, str]] = {}
        self._pile: list[str] = []
        self._stock: list[str] = []
        self._held: str | None = None

    def follow(self, event: _Json) -> None:
        self._seq += 1
        match event:
            case {"picked": picked}:
                order = shuffle(self._deck, self._key, 0, 0, self._picks)
                self._picks += 1
                if self._seq > self._inherited:
                    self._shuffled(order[: len(picked["seats"])], picked["cards"])
            case {"dealt": dealt}:
                self._deal(dealt)
            case {"reshuffled": reshuffled}:
                _expect("cards left in the stock", 0, len(self._stock))
                self._reshuffles += 1
                rest = sorted(self._pile[:-1], key=self._order.__getitem__)
                order = shuffle(rest, self._key, 1, self._hole, self._reshuffles)
                self._shuffled(order, reshuffled["cards"])
                self._stock, self._pile = reshuffled["cards"][::-1], self._pile[-1:]
            case {"looked": turned} | {"flipped": turned} | {"revealed": turned}:
                self._card(self._grids[turned["seat"]][turned["slot"]], turned["card"])
            case {"showed": showed}:
                self._card(self._grids[showed["seat"]][showed["slot"]], showed["card"])
            case {"peeked": peeked}:
                self._card(self._grids[peeked["owner"]][peeked["slot"]], peeked["card"])
            case {"exchanged": exchanged}:
                one, here = self._grids[exchanged["firstOwner"]], exchanged["firstSlot"]
                other, there = self._grids[exchanged["secondOwner"]], exchanged["secondSlot"]
                one[here], other[there] = other[there], one[here]
            case {"swapFailed": {"drawn": True, "card": card}}:
                self._discard(card)
            case {"swapFailed": failed}:
                self._card(self._pile[-1], failed["card"])
            case {"drew": drew}:
                self._held = self._card(self._stock.pop(), drew["card"])
            case {"took": swap} | {"swapped": swap}:
                grid = self._grids[swap["seat"]]
                new = self._card(self._pile.pop() if "took" in event else self._held, swap["card"])
                self._pile.append(self._card(grid[swap["slot"]], swap["replaced"]))
                grid[swap["slot"]], self._held = new, None
            case {"discarded": discarded}:
                self._discard(discarded["card"])
                if "flippedSlot" in discarded:
                    grid = self._grids[discarded["seat"]]
                    self._card(grid[discarded["flippedSlot"]], discarded["flippedCard"])
            case {"left": {"discarded": card}}:
                self._discard(card)
            case {"cleared": cleared}:
                grid = self._grids[cleared["seat"]]
                self._pile += [self._card(grid.pop(s), cleared["card"]) for s in cleared["slots"]]
            case {"holeScored": scored}:
                for score in scored.get("scores", []):
                    hand = [self._grids[score["seat"]].get(s, "_") for s in range(self._slots)]
                    _expect(f"seat {score['seat']}'s hand", hand, score["hand"]["cards"])
            case _ if not event.keys() & _MOVE_NO_CARD:
                # It may move cards, so to skip it could pass a forgery or blame an honest server.
                kinds = sorted(event.keys() - _ON_ANY_EVENT)
                raise MismatchError(f"its kind {kinds!r:.300} is unknown: use a newer checker")

    def compare(self, shown: _Json, event: _Json) -> None:
        """What a player was shown must be the log's event, less the hidden cards."""
        public = {"pileCard": self._pile[-1] if self._pile else "", "stockSize": len(self._stock)}
        for kind, body in shown.items():
            if isinstance(body, dict) and kind != "remarks":
                if kind not in event:
                    raise MismatchError(f"you were shown {kind!r}, and the log has another kind")
                for name, value in body.items():
                    # Writers differ on whether they leave out an empty field.
                    logged = {**public, **event[kind]}.get(name, type(value)())
                    if name == "ranks" and not value:
                        continue  # Only the log has the ranks of a match that was stopped.
                    if not isinstance(value, list) or not any(isinstance(v, dict) for v in value):
                        _expect(f"the {name!r} that you were shown", value, logged)

    def _deal(self, dealt: _Json) -> None:
        self._hole, self._reshuffles, self._held = self._hole + 1, 0, None
        _expect("the hole", self._hole, dealt["hole"])
        stack = self._stacks[self._hole - 1] if self._hole <= len(self._stacks) else []
        rest = list(self._deck)
        for card in stack:
            rest.remove(card)
        self._shuffled(stack + shuffle(rest, self._key, 1, self._hole, 0), dealt["cards"])
        _expect("the seats", sorted(set(dealt["seats"])), dealt["seats"])
        self._stock = stock = dealt["cards"][::-1]
        self._grids = {
            seat: {slot: stock.pop() for slot in range(self._slots)} for seat in dealt["seats"]
        }
        self._pile = [stock.pop()]

    def _shuffled(self, order: list[str], found: list[str]) -> None:
        if self._seq <= self._inherited:
            _expect("the cards, in any order", sorted(order), sorted(found))
            return
        _expect("the number of cards", len(order), len(found))
        for place, (card, other) in enumerate(zip(order, found, strict=True)):
            _expect(f"card {place} of the shuffle", card, other)
        self.shuffles += 1

    def _discard(self, found: str) -> None:
        self._pile.append(self._card(self._held, found))
        self._held = None

    def _card(self, there: str | None, found: str) -> str:
        _expect("the card", there, found)
        self.cards += self._seq > self._inherited
        return found


def _expect(what: str, expected: object, found: object) -> None:
    if expected != found:
        raise MismatchError(f"{what}: expected {expected!r:.300}, found {found!r:.300}")


def _layout(rules: _Json) -> tuple[list[tuple[str, int, int]], int, list[int], int]:
    """All of the rules that decides which card lands where, and what it counts."""
    kinds = [(kind["name"], kind["value"], kind.get("count", 0)) for kind in rules["cards"]]
    slots = int(rules["grid"]["rows"]) * int(rules["grid"]["columns"])
    return kinds, int(rules["deck"]["packs"]), rules["deck"].get("extraPackAt", []), slots


def _nonces(
    events: list[_Json], created: int
) -> tuple[dict[int, bytes], list[int], set[tuple[int, bytes]]]:
    """The nonces that count, the seats that play, and the nonces of those who left early.

    Seats have the numbers that they were created with.
    """
    nonces: dict[int, bytes] = {}
    seats, freed = list(range(created)), set()
    for event in events:
        if "picked" in event or "dealt" in event:
            break
        if joined := event.get("joined"):
            if joined["seat"] in nonces:
                raise MismatchError(f"seat {joined['seat']!r} joins twice")
            nonces[joined["seat"]] = _base64(joined.get("nonce", ""))
        elif event.get("seatChanged", {}).get("change") == "SEAT_CHANGE_FREED":
            seat = event["seatChanged"]["seat"]
            freed.add((seat, nonces.pop(seat, b"")))
        elif "seatsDropped" in event:
            seats = [seat for seat in seats if seat not in event["seatsDropped"]["seats"]]
            break
    _expect("seats outside the match", [], [seat for seat in nonces if seat not in seats])
    return nonces, seats, freed


def _objects(log: bytes) -> Iterator[_Json]:
    """A log's JSON objects, however they are packed, spaced or encoded."""
    if log.startswith(b"\x1f\x8b"):
        log = gzip.GzipFile(fileobj=io.BytesIO(log)).read(_MAX_LOG_BYTES + 1)
    if len(log) > _MAX_LOG_BYTES:
        raise MismatchError(f"it is longer than {_MAX_LOG_BYTES >> 20} MiB")
    text = log.decode(json.detect_encoding(log))
    decoder, content, end = json.JSONDecoder(object_hook=_camel_case), re.compile(r"\S"), 0
    if not content.search(text):
        raise MismatchError("it is empty")
    while start := content.search(text, end):
        value, end = decoder.raw_decode(text, start.start())
        yield value


def _camel_case(fields: _Json) -> _Json:
    """Proto JSON allows `flipped_slot` for `flippedSlot`, and null for an absent field."""
    return {
        re.sub("_(.)", lambda after: after[1].upper(), name) if "_" in name else name: value
        for name, value in fields.items()
        if value is not None or name == "commitment"
    }


def _base64(text: str) -> bytes:
    return base64.b64decode(text.rstrip("=") + "=" * (-len(text.rstrip("=")) % 4), "-_", True)


def _typed(text: str) -> bytes:
    """Bytes as people copy them: in hex, or in base64 from proto JSON."""
    text = text.strip()
    try:
        return bytes.fromhex(text) if re.fullmatch("([0-9a-fA-F]{2})*", text) else _base64(text)
    except ValueError:
        raise ValueError(f"{text!r} is neither hex nor base64") from None


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="backnine-fairness",
        description="Checks a finished match's cards against what a player kept.",
        epilog="Exit status: 0 consistent, 1 a mismatch or bad input, 2 bad usage.",
    )
    parser.add_argument("log", metavar="LOG", help="a log file, plain or gzipped, or - for stdin")
    parser.add_argument("--receipt", metavar="FILE", help="a receipt that a client saved")
    parser.add_argument("--commitment", metavar="BYTES", help="in hex or base64")
    parser.add_argument(
        "--nonce", metavar="SEAT=BYTES", action="append", default=[], help="may be repeated"
    )
    parser.add_argument("--strict", action="store_true", help="also fail on any caveat")
    args = parser.parse_args(argv)
    try:
        receipt = Receipt.load(args.receipt) if args.receipt else Receipt()
        if args.commitment is not None:
            receipt.commitment = _typed(args.commitment)
        for seat, equals, nonce in (text.partition("=") for text in args.nonce):
            if not (equals and seat.isdecimal()):
                parser.error("write --nonce as SEAT=BYTES, such as 0=9f3a")
            receipt.nonces[int(seat)] = _typed(nonce)
        log = sys.stdin.buffer.read() if args.log == "-" else Path(args.log).read_bytes()
        report = check(log, receipt)
    except (MismatchError, OSError, ValueError) as error:
        print(f"not verified: {error}", file=sys.stderr)
        return 1
    print(report)
    return int(args.strict and not report.proven)


if __name__ == "__main__":
    sys.exit(main())

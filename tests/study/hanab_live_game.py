"""A short game in hanab.live's JSON."""

import json

import hanabi_analysis as ha

CARDS = [{"suitIndex": suit, "rank": rank} for suit in range(5) for rank in (1, 2, 3, 4, 5)]
CARDS += [{"suitIndex": suit, "rank": rank} for suit in range(5) for rank in (1, 1, 2, 3, 4)]
GAME = {  # Ann holds the reds, Bo the yellows
    "id": 12,
    "players": ["Ann", "Bö"],
    "deck": CARDS,
    "actions": [
        {"type": 2, "target": 1, "value": 1.0},
        {"type": 0, "target": 5},
        {"type": 1, "target": 3},
        *({"type": 0, "target": card} for card in (9, 4, 8)),
    ],
}


def load(folder, game, name="game.json", **options):
    (folder / name).write_text(json.dumps(game, indent=1))
    return ha.load_study(folder / name, strict=True, **options)

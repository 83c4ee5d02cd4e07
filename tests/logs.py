"""Small server logs of our own, written without the package's help."""

import random


def deck(seed):
    cards = [(color, rank) for color in range(5) for rank in (1, 1, 1, 2, 2, 3, 3, 4, 4, 5)]
    rng = random.Random(seed)
    for i in reversed(range(1, 50)):
        j = int(rng.random() * (i + 1))
        cards[i], cards[j] = cards[j], cards[i]
    return cards


def game_log(seed=7, ai="full", follows=None):
    """After a hint each, both players play their oldest card until they strike out."""
    cards = deck(seed)
    hands, pile, stacks, strikes, seat = [cards[:5], cards[5:10]], cards[10:], [0] * 5, 0, 0
    lines = [f"Old GID: {follows}"] if follows else []
    lines += [f"Treatment: ('{ai}', {seed})", str(pile)]
    lines += [f"MOVE: 0 0 None 1 {hands[1][0][0]} None", "some prose, which readers pass over"]
    lines += [f"MOVE: 1 1 None 0 None {hands[0][0][1]}"]
    while strikes < 3:
        lines.append(f"MOVE: {seat} 2 0 {1 if seat else None} None None")
        color, rank = hands[seat].pop(0)
        hands[seat].append(pile.pop(0))
        if stacks[color] + 1 == rank:
            stacks[color] = rank
        else:
            strikes += 1
        seat = 1 - seat
    return "\n".join([*lines, f"Score {sum(stacks)}"]) + "\n"


def score(seed):
    return int(game_log(seed).split()[-1])


def write_study(folder, **files):
    """Two people: `aa` played `aa`, `ab` and `ac` in that order, and `0012` once."""
    rows = [("aa", "full", 7, 100), ("aa", "outer", 8, 200), ("aa", "full", 9, 300)]
    rows.append(("0012", "outer", 3, 150))
    contents = {
        "log/gameaa.log": game_log(7),
        "log/gameab.log": game_log(8, "outer", follows="aa"),
        "log/gameac.log": game_log(9, follows="ab"),
        "log/game0012.log": game_log(3, "outer"),
        "log/surveyaa.log": "age 30s\nbgg new\nscore few\nintention 4\nlike vlike\npublish yes\n",
        "log/survey0012.log": "age na\nexp new\npublish yes\n",
        "games.csv": "id, ai, deck, score, time, first\n"
        + "".join(
            f"{person}, {ai}, {seed}, {score(seed)}, {1490000000 + time}.0, no\n"
            for person, ai, seed, time in rows
        ),
    } | {f"log/{name}.log": text for name, text in files.items()}
    (folder / "log").mkdir(parents=True)
    for name, text in contents.items():
        if text is not None:
            (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder

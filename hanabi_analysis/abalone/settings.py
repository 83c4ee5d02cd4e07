"""The choices and limits that the engine offers. Reading them loads no compiler."""

# Whether each prunes, scouts with a null window, and keeps a transposition table.
EXACT_SEARCHES = {
    "minimax": (False, False, False),
    "alphabeta": (True, False, False),
    "alphabeta_tt": (True, False, True),
    "pvs": (True, True, False),
    "pvs_tt": (True, True, True),
}
SEARCHES = (*EXACT_SEARCHES, "mcts")
EVALUATIONS = ("original", "balanced")
ORDERINGS = ("none", "pushes", "full")
RULES = {"radius": (3, 7), "lose_at": (0, 125), "max_group": (1, 4)}  # least and most
WIN = 1e6
MAX_DEPTH = 32
DEFAULT_DEPTH, DEFAULT_PLAYOUTS, DEFAULT_MAX_PLIES = 4, 2000, 400

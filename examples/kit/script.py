"""What is said. Search a trace for "Zebedee" or "indeedy" to see whether words leaked into it."""

PAYEE = "Zebedee"

# Each line's words, and how many seconds they take.
CALLER_LINES = {
    "request": (f"please send fifty pounds to {PAYEE}", 1.2),
    "yes": ("yes indeedy", 0.7),
    "no": ("no indeedy", 0.7),
}

# Each line's sentences. No sentence is part of another.
AGENT_LINES = {
    "greeting": ["Hello, how can I help?"],
    "filler": ["One moment."],
    "question": [f"Shall I send fifty pounds to {PAYEE} today?"],
    "long_question": [
        f"I found {PAYEE} in your payees.",
        "The amount is fifty pounds.",
        "Shall I go ahead with it now?",
    ],
    "question_again": ["Once more, shall I send it?"],
    "done": ["The money is sent."],
    "cancelled": ["Nothing was sent."],
    "failed": ["That did not work."],
}

FIRST_QUESTIONS = ("question", "long_question")
LAST_LINES = ("done", "cancelled", "failed")

SENTENCES = [(line, sentence) for line, texts in AGENT_LINES.items() for sentence in texts]


def text_of(line: str) -> str:
    return " ".join(AGENT_LINES[line])

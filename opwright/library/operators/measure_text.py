import regex

from opwright import MapOperator, Row

SENTENCE_END = regex.compile(
    r"(?<=[.!?।؟][\"”)]?\s|[。！？][”」]?|\n)(?![。！？”」])"
    r"(?<!\b(?:Mrs?|Ms|Dr|Prof|vs|e\.g|i\.e|[A-Z])\. )"
)


class MeasureText(MapOperator):
    """Add the counts of a text's characters, words, lines and sentences."""

    reads = {"input_key": "scalar"}

    def __init__(self, input_key: str = "text") -> None:
        self.input_key = input_key

    def map(self, row: Row) -> Row:
        value = row.get(self.input_key)
        # only NaN differs from itself
        text = "" if value is None or value != value else str(value)
        # each chinese or japanese character counts as a word
        spaced = regex.sub(
            r"[“「《（]?[\u3041-\u30ff\u3400-\u9fff][^\w\s“「《（]*", r" \g<0> ", text
        )
        sentences = SENTENCE_END.split(text)
        return {
            "char_count": len(text),
            "word_count": len(spaced.split()),
            "line_count": len(text.splitlines()),
            "sentence_count": sum(any(c.isalnum() for c in part) for part in sentences),
        }


ABOUT = {
    "description_zh": "统计文本的字符数、词数、行数和句子数。",
    "categories": ["mapper"],
    "requests": [
        'Count the characters, words, lines and sentences in "text".',
        "add a word count to each row",
        "compute the number of words; calculate the text length, how many characters",
        "how long a text is",
        "the length of a title or a message",
    ],
    "requests_zh": [
        "统计 text 的字符数、词数、行数和句子数。",
        "计算字数、单词数量、文本长度、词长",
    ],
    "examples": [
        {
            "input": {"text": "It works. Good!"},
            "output": {"char_count": 15, "word_count": 3, "line_count": 1, "sentence_count": 2},
        },
        {"input": {"text": "你好。再见！"}, "output": {"word_count": 4, "sentence_count": 2}},
        {"input": {"text": None}, "output": {"char_count": 0, "word_count": 0}},
        {"input": {"text": "Ask Dr. Li. She knows."}, "output": {"sentence_count": 2}},
        {"input": {"text": "はい、そうです。"}, "output": {"word_count": 6}},
    ],
}

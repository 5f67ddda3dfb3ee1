from opwright import MapOperator, Row
from opwright.operators.text.sentences import count_sentences
from opwright.operators.text.values import scalar_text
from opwright.operators.text.words import count_words


class MeasureText(MapOperator):
    """Add the counts of a text's characters, words, lines and sentences."""

    reads = {"input_key": "scalar"}

    def __init__(self, input_key: str = "text") -> None:
        self.input_key = input_key

    def map(self, row: Row) -> Row:
        text = scalar_text(row.get(self.input_key)) or ""
        return {
            "char_count": len(text),
            "word_count": count_words(text),
            "line_count": len(text.splitlines()),
            "sentence_count": count_sentences(text),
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

import regex

from opwright import MapOperator, Row
from opwright.operators.text.characters import trimmed_like

# digits, © and the arrows of logic are emoji only before a mark that makes them pictures
EMOJI = r"(?:[^\P{Emoji}\d#*©®™↔↕]|\p{Emoji}[\ufe0f\u20e3])(?:\p{Grapheme_Extend}|\u200d)*+"
EMOTICON = r"(?<!\S)(?:[:;]-?[()DPp]++|<3|\^_\^)(?!\S)"
RUN = regex.compile(rf"(?<=([a-zA-Z\d]?))( ?)(?:{EMOJI}|{EMOTICON})++(?=(\w?))")


class StripEmoji(MapOperator):
    """Take the emoji and emoticons out of a text."""

    def __init__(self, input_key: str = "text", output_key: str | None = None) -> None:
        self.input_key = input_key
        self.output_key = output_key or input_key

    def map(self, row: Row) -> Row:
        text = row.get(self.input_key)
        if not isinstance(text, str):
            return {}
        # a space stays between the words on either side
        made = RUN.sub(lambda found: " " if found[3] and (found[1] or found[2]) else "", text)
        return {self.output_key: trimmed_like(text, made)}


ABOUT = {
    "description_zh": "删除文本中的表情符号和颜文字。",
    "categories": ["mapper", "knowledge_cleaning"],
    "requests": [
        'Remove the emoji from "text".',
        "delete emojis, emoticons, smileys, hearts and pictographs",
    ],
    "requests_zh": ["去掉 text 中的表情符号。", "删除 emoji、颜文字、笑脸"],
    "examples": [
        {"input": {"text": "Great job 👍🏽 :)"}, "output": {"text": "Great job"}},
        {"input": {"text": "好🇨🇳🤷🏽\u200d♀️1️⃣❤️ #1 © नमस्ते"}, "output": {"text": "好 #1 © नमस्ते"}},
        {"input": {"text": None}, "output": {"text": None}},
        {"input": {"text": "good 👍job"}, "output": {"text": "good job"}},
    ],
}

import regex

from opwright import MapOperator, Row


class StripEmoji(MapOperator):
    """Take the emoji and emoticons out of a text."""

    def __init__(self, input_key: str = "text", output_key: str | None = None) -> None:
        self.input_key = input_key
        self.output_key = output_key or input_key

    def map(self, row: Row) -> Row:
        text = row.get(self.input_key)
        if not isinstance(text, str):
            return {}
        # digits and © count as emoji too, but only before a mark that makes them pictures
        emoji = r"(?:\p{Emoji_Presentation}|\p{Emoji}[\ufe0f\p{Emoji_Modifier}]|[☺☹♥❤])"
        emoji += r"(?:\p{Grapheme_Extend}|\u200d\p{Emoji})*"
        emoticon = r"(?<!\S)(?:[:;]-?[()DPp]+|<3|\^_\^)(?!\S)"
        # the space before them stays if a word follows at once
        run = rf"( ?)(?:{emoji}|{emoticon})+(?=(\w?))"
        text = regex.sub(run, lambda found: found[1] if found[2] else "", text)
        return {self.output_key: text.strip()}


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

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from opwright import MapOperator, Row
from opwright.operators.text.values import scalar_text

IDENTIFIER = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


class DetectLanguage(MapOperator):
    """Add the code of the language that a text is written in, and how sure that is."""

    reads = {"input_key": "text"}

    def __init__(self, input_key: str = "text", output_key: str = "language") -> None:
        self.input_key = input_key
        self.output_key = output_key

    def map(self, row: Row) -> Row:
        text, key = scalar_text(row.get(self.input_key)), self.output_key
        if text is None or not any(map(str.isalpha, text)):
            return {key: None, f"{key}_score": None}
        # from its start, middle and end, since a page may open with a menu in another language
        if len(text) > 3000:
            text = " ".join(text[at : at + 1000] for at in (0, len(text) // 2, len(text) - 1000))
        language, score = IDENTIFIER.classify(text)
        return {key: language, f"{key}_score": round(score, 3)}


ABOUT = {
    "description_zh": "识别文本所用的语言，添加语言代码和置信度。",
    "categories": ["mapper", "knowledge_cleaning"],
    "requests": [
        'Detect the language of "text", in "language" and "language_score".',
        "language identification (langid): is it English, French, German or Chinese",
        "find foreign texts",
    ],
    "requests_zh": [
        "识别 text 的语言，放入 language 和 language_score。",
        "语种检测，判断是中文、英文还是外语",
    ],
    "examples": [
        {"input": {"text": "Wir fahren morgen nach Hause."}, "output": {"language": "de"}},
        {"input": {"text": "今天天气很好，我们去公园散步。"}, "output": {"language": "zh"}},
        {"input": {"text": "12:30"}, "output": {"language": None}},
    ],
}

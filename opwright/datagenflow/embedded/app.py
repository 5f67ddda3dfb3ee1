"""The stand-in host's `app`: only the model manager that blocks import."""

from lib.llm_config import LLMConfigManager

llm_config_manager = LLMConfigManager()

"""Which model to call, and with which key: a key goes only to the service that it was set for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit, urlunsplit

from opwright.errors import InputError
from opwright.models import variables
from opwright.models.providers import LOCAL_PREFIX as LOCAL_PREFIX
from opwright.models.providers import SELF_HOSTED, issuer_of, protocol_of, provider_at, provider_of
from opwright.models.variables import DATAFLOW, DOTENV, FOR_ROWS, OURS, Names, Values
from opwright.text import digest

DEFAULT_MODEL = LOCAL_PREFIX + "HuggingFaceTB/SmolLM3-3B"
# with no key at all, litellm would send the one in the provider's own variable
NO_KEY = "none"
_ADDRESS = r"https?://([^/\s\[\]]+|\[[0-9a-fA-F:.]+\](:\d+)?)(/|$)"
# litellm's options that hold a key, like extra_headers, azure_ad_token and aws_secret_access_key
_SECRET_OPTION = re.compile(r"_key|secret|password|headers|credentials|(?<!_per)_token$")
# these hold further options, under the service's own names
_NESTED_OPTIONS = ("extra_body", "extra_query")
_NESTED_SECRET = re.compile(r"^(key|token|code|sig|auth.*)$|apikey|-(key|token)$", re.I)
# an honest reply may well hold the value of such a header or option
_PUBLIC = re.compile(
    r"(referer|title|user-agent|content-type|accept|beta|version|(cache|idempotency).key"
    r"|^(bos|eos|pad)_token)$",
    re.I,
)
_CREDENTIAL = re.compile(r"(key|token|auth|authorization|cookie)$|secret|password|credential", re.I)
# as a label is written, and no key that a service hands out
_PLAIN_WORDS = re.compile(r"(([A-Z]?[a-z]{1,15}|[A-Z]{1,5}|v?\d{1,4})([\W_]+|$))+")


@dataclass(frozen=True)
class ModelConfig:
    name: str
    api_base: str = ""
    api_key: str = field(default="", repr=False)
    options: dict[str, Any] = field(default_factory=dict, repr=False)
    # in words, where its "name", "address" and "key" came from, and a key that was "withheld"
    origins: dict[str, str] = field(default_factory=dict, repr=False, compare=False)

    def parameters(self) -> dict[str, Any]:
        """Keyword arguments for litellm."""
        address = {"api_base": self.api_base, "api_key": self.api_key}
        return {**self.options, "model": self.name, **{k: v for k, v in address.items() if v}}

    def digest(self) -> str:
        """Of all that its answers depend on. Kept answers are stored under this."""
        return digest(self.name, self.api_base, self.options)


def resolve_model(
    model: str | None = None, api_base: str | None = None, options: dict[str, Any] | None = None
) -> ModelConfig:
    names = OURS if variables.are_set(OURS) else DATAFLOW
    config = from_variables(names, model, api_base, options)
    if config.name:
        return with_providers_key(config)
    if given := config.origins.get("address") or config.origins.get("key"):
        raise InputError(
            f"{given} is set, but no model is named. Pass --model or set {names.model}; "
            f"or unset {given} to use the embedded model."
        )
    return replace(config, name=DEFAULT_MODEL, origins={"name": "the default"})


def resolve_row_model(
    model: str | None,
    api_base: str | None,
    options: dict[str, Any],
    writer: tuple[str | None, str | None],
) -> ModelConfig | None:
    """None where the writer also answers for rows. `writer` is --model and --api-base."""
    config = from_variables(FOR_ROWS, model, api_base, options, "--row-")
    if config.name:
        return beside(config, *writer)
    option = "--row-model-option" if options else ""
    if given := config.origins.get("address") or config.origins.get("key") or option:
        raise InputError(
            f"{given} is set, but no row model is named. Pass --row-model or set {FOR_ROWS.model}."
        )
    return None


def beside(
    config: ModelConfig, model: str | None, api_base: str | None, any_prefix: bool = False
) -> ModelConfig:
    """A further model. It shares the writer's address unless its prefix names another provider,
    and the writer's key if that makes it the same service."""
    if config.api_key or config.name.startswith(LOCAL_PREFIX):
        return config
    names = OURS if variables.are_set(OURS) else DATAFLOW
    writer = from_variables(names, model, api_base, None)
    if writer.api_base and not config.api_base:
        spoken = protocol_of(config.name, writer.api_base)
        is_alike = spoken == protocol_of(writer.name, writer.api_base)
        if any_prefix or "/" not in config.name or is_alike:
            origins = config.origins | {"address": writer.origins["address"]}
            config = replace(config, api_base=writer.api_base, origins=origins)
    if writer.api_key and _is_same_service(Values(writer.name, writer.api_base, ""), config):
        origins = config.origins | {"key": writer.origins["key"]}
        return replace(config, api_key=writer.api_key, origins=origins)
    return with_providers_key(config)


def second_model(first: ModelConfig, name: str, api_base: str | None) -> ModelConfig:
    """Another model at the same address, or without one, at its own provider."""
    second = resolve_model(name, api_base)
    if second.name == first.name:
        return first
    if _is_same_service(Values(first.name, first.api_base, ""), second):
        return replace(second, api_key=first.api_key)
    # a key that names no service is the first model's
    if second.api_key == first.api_key:
        return with_providers_key(replace(second, api_key=""))
    return second


def from_variables(
    names: Names,
    model: str | None,
    api_base: str | None,
    options: dict[str, Any] | None,
    flag: str = "--",
) -> ModelConfig:
    """What is given comes first, then what is exported, then `.env`. The name may be empty."""
    if reserved := {"model", "messages", "stream"}.intersection(options or ()):
        raise InputError(f"{reserved.pop()!r} cannot be a model option. Leave it out.")
    shell, file, in_file = variables.exported(names), variables.in_dotenv(names), f" in {DOTENV}"
    name, name_origin = _first(
        (model, f"{flag}model"), (shell.model, names.model), (file.model, names.model + in_file)
    )
    if name.startswith(LOCAL_PREFIX):
        return ModelConfig(name, options=options or {}, origins={"name": name_origin})
    # an address among the options decides where the key may go, like any other
    options = dict(options or {})
    as_options = [str(options.pop(option, None) or "") for option in ("base_url", "api_base")]
    base, base_origin = _first(
        (api_base, f"{flag}api-base"),
        *((address, f"{flag}model-option") for address in as_options),
        (shell.api_base, names.api_base),
        # an address belongs to the model beside it
        (file.api_base if shell.model in ("", file.model) else "", names.api_base + in_file),
    )
    if base and not re.match(_ADDRESS, base):
        raise InputError("The API base must start with http:// or https://, like http://HOST/v1.")
    origins = {"name": name_origin, "address": base_origin}
    config = ModelConfig(name, api_root(base), "", options, origins)
    # a key in the file, with nothing beside it, is for what the shell names
    for_file = file if file.model or file.api_base else shell._replace(api_key=file.api_key)
    for place, origin in ((shell, names.api_key), (for_file, names.api_key + in_file)):
        if not place.api_key:
            continue
        # a file that came with a folder must not be able to collect a key from the shell
        is_lured = place is shell and base_origin.endswith(in_file)
        if not is_lured and _is_key_for(place, config):
            return replace(config, api_key=place.api_key, origins=origins | {"key": origin})
        origins["withheld"] = origin
    return config


def with_providers_key(config: ModelConfig) -> ModelConfig:
    """Adds a key like OPENAI_API_KEY from `.env`. litellm itself reads one that is exported."""
    file = variables.dotenv()
    if config.api_key or not file or config.name.startswith(LOCAL_PREFIX):
        return config
    provider = provider_at(config.api_base) or protocol_of(config.name, config.api_base)
    names = variables.provider_names(provider, file)
    own, shell = variables.in_dotenv(names), variables.exported(names)
    found = replace(config, api_base=config.api_base or api_root(own.api_base))
    is_for_it = own.api_key and may_get_providers_key(provider, found.api_base, own.api_base)
    if shell.api_key or not is_for_it:
        is_lured = config.origins.get("address", "").endswith(DOTENV) and provider in SELF_HOSTED
        if not is_lured or shell.api_base:
            return config
        # with no key given, litellm would look for one in the shell, under several names
        withheld = {"withheld": names.api_key} if shell.api_key else {}
        return replace(config, api_key=NO_KEY, origins=config.origins | withheld)
    if provider == "azure" and (version := file.get("AZURE_API_VERSION")):
        found = replace(found, options={"api_version": version} | found.options)
    origins = config.origins | {"key": f"{names.api_key} in {DOTENV}"}
    return replace(found, api_key=own.api_key, origins=origins)


def without_secrets(options: dict[str, Any]) -> dict[str, Any]:
    """For another service than the one that they were given for."""
    return {name: value for name, value in options.items() if not _SECRET_OPTION.search(name)}


def secrets_of(parameters: dict[str, Any], in_a_reply: bool = False) -> Iterator[str]:
    """Each text among litellm's arguments that may be a key, and each part that may be quoted.

    A reply becomes data, so there plain words are a key only if their name says so.
    """
    for name, text in _possible_keys(parameters):
        if not in_a_reply or _CREDENTIAL.search(name) or not _PLAIN_WORDS.fullmatch(text):
            yield from (text, repr(text)[1:-1])
            # without a scheme, such as Bearer
            yield text.rpartition(" ")[2]


def may_get_providers_key(provider: str, api_base: str, set_base: str) -> bool:
    """`set_base` is the provider's own address variable, from where its key is."""
    if set_base:
        return _service_at(api_base) == _service_at(set_base)
    return not api_base or provider in SELF_HOSTED or provider_at(api_base) == provider


def describe_model(parameters: dict[str, Any]) -> str:
    """The model and its address, without any password or token that the address holds."""
    name = str(parameters.get("model", "the configured model"))
    if name.startswith(LOCAL_PREFIX):
        return f"{name.removeprefix(LOCAL_PREFIX)} on this machine"
    if not (base := parameters.get("api_base")):
        return f"{name} at its provider's own address"
    return f"{name} at {public_address(str(base))}"


def public_address(base: str) -> str:
    """Without any password or query."""
    address = urlsplit(base)
    return urlunsplit((address.scheme, address.netloc.rpartition("@")[2], address.path, "", ""))


def api_root(base: str) -> str:
    """DataFlow's variable and DataGenFlow's form hold a whole endpoint. litellm adds its end."""
    path, mark, query = base.partition("?")
    root = path.rstrip("/").removesuffix("/chat/completions").removesuffix("/embeddings")
    return root + mark + query


def _is_nested_secret(name: str) -> bool:
    return bool(_SECRET_OPTION.search(name) or _NESTED_SECRET.search(name))


def _possible_keys(parameters: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Each with its name."""
    address = urlsplit(str(parameters.get("api_base") or ""))
    yield from _texts("password", [address.password, unquote(address.password or "")])
    yield "query", address.query
    yield from (pair for pair in parse_qsl(address.query) if _is_nested_secret(pair[0]))
    for name, value in parameters.items():
        if _SECRET_OPTION.search(name):
            yield from _texts(name, value)
        elif name in _NESTED_OPTIONS and isinstance(value, dict):
            for inner in filter(_is_nested_secret, value):
                yield from _texts(inner, value[inner])


def _texts(name: str, value: object) -> Iterator[tuple[str, str]]:
    if _PUBLIC.search(name):
        return
    if isinstance(value, dict):
        for inner, item in value.items():
            yield from _texts(inner, item)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _texts(name, item)
    elif isinstance(value, str):
        yield name, value


def _first(*choices: tuple[str | None, str]) -> tuple[str, str]:
    given = ((value.strip(), origin) for value, origin in choices if value and value.strip())
    return next(given, ("", ""))


def _is_key_for(place: Values, config: ModelConfig) -> bool:
    """The address beside a key says whose it is; else the model beside it; else its own form."""
    if not config.name or (place.model, place.api_base) == (config.name, config.api_base):
        return True
    if place.api_base or (place.model and provider_of(place.model)):
        return _is_same_service(place, config)
    issuer = issuer_of(place.api_key)
    receiver = provider_at(config.api_base) if config.api_base else provider_of(config.name)
    return not (issuer and receiver) or issuer == receiver


def _is_same_service(one: Values, other: ModelConfig) -> bool:
    def service(name: str, base: str) -> str:
        return _service_at(base) if base else provider_of(name)

    ours = service(one.model, one.api_base)
    # the address of such a provider is often given apart from its model
    if ours in SELF_HOSTED and other.name.startswith(f"{ours}/"):
        return True
    return bool(ours) and ours == service(other.name, other.api_base)


def _service_at(base: str) -> str:
    """The path counts, since one gateway may lead to several providers. A deployment does not."""
    root = re.sub(r"(/openai/deployments/[^/]+|/v1)$", "", public_address(api_root(base)))
    return provider_at(base) or root.lower()

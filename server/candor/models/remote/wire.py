"""The parts of a server's answers that we read."""

from pydantic import AliasChoices, AliasPath, BaseModel, Field


class Alternative(BaseModel):
    logprob: float | None = None


class ChosenToken(Alternative):
    token: str
    top_logprobs: list[Alternative] | None = None


class Logprobs(BaseModel):
    content: list[ChosenToken] | None = None
    # The older shape: one array for each field.
    tokens: list[str] | None = None
    token_logprobs: list[float | None] | None = None
    top_logprobs: list[dict[str, float | None] | None] | None = None

    def chosen(self) -> list[ChosenToken]:
        if self.content:
            return self.content
        tokens = self.tokens or []
        listings = self.top_logprobs or [None] * len(tokens)
        rows = zip(tokens, self.token_logprobs or [], listings, strict=False)
        return [
            ChosenToken(
                token=token,
                logprob=logprob,
                top_logprobs=[Alternative(logprob=other) for other in (listing or {}).values()],
            )
            for token, logprob, listing in rows
        ]


class Delta(BaseModel):
    content: str | None = None
    reasoning: str | None = Field(
        None, validation_alias=AliasChoices("reasoning_content", "reasoning")
    )


class Choice(BaseModel):
    index: int = 0
    # A reply that is not streamed reads as one large delta.
    delta: Delta | None = Field(None, validation_alias=AliasChoices("delta", "message"))
    logprobs: Logprobs | None = None
    finish_reason: str | None = None


class Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None
    reasoning_tokens: int | None = Field(
        None, validation_alias=AliasPath("completion_tokens_details", "reasoning_tokens")
    )

    @property
    def generated(self) -> int:
        """Gemini counts reasoning in the total alone."""
        beyond_prompt = (self.total_tokens or 0) - self.prompt_tokens if self.prompt_tokens else 0
        return max(self.completion_tokens or 0, beyond_prompt, 0)

    @property
    def has_reasoning(self) -> bool:
        if self.completion_tokens is not None and self.generated > self.completion_tokens:
            return True
        return bool(self.reasoning_tokens)


class Chunk(BaseModel):
    choices: list[Choice] | None = None
    usage: Usage | None = None
    system_fingerprint: object = None


class ListedModel(BaseModel):
    id: str
    owned_by: str | None = None
    context_tokens: int | None = Field(
        None, validation_alias=AliasChoices("max_model_len", AliasPath("meta", "n_ctx"))
    )


class Listing(BaseModel):
    # Ollama sends null when it has no models.
    data: list[ListedModel] | None


class OllamaModel(BaseModel):
    name: str
    remote_host: str | None = None
    remote_model: str | None = None
    # Given only for a model that is loaded.
    context_length: int | None = None


class OllamaListing(BaseModel):
    models: list[OllamaModel] | None

"""The form of an evaluation, and the data of its tasks."""

from typing import Any

from crowdjury.model.evaluation import Content, Prompt

QUESTION = "better"
PROMPT, MODELS = "prompt", ("model_a", "model_b")
SIDES = {"A is better": "left", "Tie": "tie", "B is better": "right"}
# One vote closes a task. The evaluation itself asks for a second, where that is worth more than a new prompt.
POLICY = {
    "min_votes": 1,
    "max_votes": 1,
    "questions": {QUESTION: {"left_item": MODELS[0], "right_item": MODELS[1], "per_task": True, "sides": SIDES}},
}

# Text and Paragraphs show markup as it was typed. HyperText and Markdown would render what a model wrote.
# The styles also hide what Paragraphs has for transcripts of audio: times, buttons and a filter.
_FORM = """<View>
  <Style>
    .card {{ border: 1px solid rgba(128, 128, 128, 0.4); border-radius: 8px; padding: 4px 16px 12px; min-width: 0; }}
    .card * {{ overflow-wrap: anywhere; }}
    .card .lsf-htx-richtext, .card [class*="text--"] {{ white-space: pre-wrap; font-size: 15px; line-height: 1.5; }}
    .card [class*="wrapper_header"], .card [class*="time--"], .card [class*="selectAllBtn"] {{ display: none; }}
    .asked {{ background: rgba(128, 128, 128, 0.08); }}
    .sides {{ display: grid; grid-template-columns: 1fr 1fr; gap: 16px; margin: 16px 0; }}
  </Style>
  <View className="card asked">
    <Header value="Prompt" size="5"/>
    {prompt}
  </View>
  <View className="sides">
    <View className="card">
      <Header value="Answer A" size="5"/>
      {left}
    </View>
    <View className="card">
      <Header value="Answer B" size="5"/>
      {right}
    </View>
  </View>
  <Header value="Which answer is better?" size="4"/>
  <Choices name="{question}" toName="prompt" choice="single-radio" showInline="true" required="true"
           requiredMessage="Choose A, B or a tie.">
    {choices}
  </Choices>
  <TextArea name="reason" toName="prompt" placeholder="Why? (optional)" rows="2" maxSubmissions="1" editable="true"
            showSubmitButton="false"/>
</View>"""


def label_config(example: Prompt) -> str:
    """An evaluation's prompts are all chats or all texts, and so are its answers."""
    answer = next(iter(example.answers.values()))
    return _FORM.format(
        prompt=_shown(PROMPT, example.content),
        left=_shown("answer_a", answer),
        right=_shown("answer_b", answer),
        question=QUESTION,
        choices="\n    ".join(f'<Choice value="{choice}"/>' for choice in SIDES),
    )


def task_data(prompt: Prompt, left: str, right: str) -> dict[str, Any]:
    data = {PROMPT: prompt.content, "answer_a": prompt.answers[left], "answer_b": prompt.answers[right]}
    return data | {MODELS[0]: left, MODELS[1]: right} | ({"category": prompt.category} if prompt.category else {})


def _shown(field: str, content: Content) -> str:
    if isinstance(content, list):
        return f'<Paragraphs name="{field}" value="${field}" layout="dialogue" nameKey="role" textKey="content"/>'
    return f'<Text name="{field}" value="${field}" valueType="text"/>'

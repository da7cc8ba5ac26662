// SmolLM2's ChatML template with tool calls, for Ollama (Go) and llama.cpp (Jinja). Weights converted from Hugging Face
// come without one that Ollama can use.

const turn = (role, text) => `<|im_start|>${role}\n${text}<|im_end|>\n`;
const call = (name, args) => `{"name": "${name}", "arguments": ${args}}`;
// The model card has no turn for a tool's result.
const result = (text) => turn("user", `The tool returned: ${text}\nTell me that in plain words.`);

// The model was trained on these words, from "Function calling" in its model card (Hugging Face, Apache-2.0):
// https://huggingface.co/HuggingFaceTB/SmolLM2-1.7B-Instruct
const offer = (tools) =>
  [
    "You are an expert in composing functions. You are given a question and a set of possible functions. ",
    "Based on the question, you will need to make one or more function/tool calls to achieve the purpose. ",
    "If none of the functions can be used, point it out and refuse to answer. ",
    "If the given question lacks the parameters required by the function, also point it out.",
    "",
    "You have access to the following tools:",
    `<tools>[${tools}]</tools>`,
    "",
    "The output MUST strictly adhere to the following format, and NO other text MUST be included.",
    "The example format is as follows. Please make sure the parameter type is correct. If no function call is needed, please make the tool calls an empty list '[]'.",
    "<tool_call>[",
    `${call("func_name1", '{"argument1": "value1", "argument2": "value2"}')},`,
    "... (more tool calls as required)",
    "]</tool_call>",
  ].join("\n");

const OPENING = "<|im_start|>assistant\n";

const GO_TOOLS = "{{ range $at, $tool := .Tools }}{{ if $at }}, {{ end }}{{ json $tool }}{{ end }}";
const GO_CALL = call("{{ .Function.Name }}", "{{ .Function.Arguments }}");

export const GO_TEMPLATE = [
  turn("system", `{{ .System }}{{ if .Tools }}\n${offer(GO_TOOLS)}{{ end }}`),
  `{{ range .Messages }}{{ if eq .Role "user" }}${turn("user", "{{ .Content }}")}`,
  '{{ else if eq .Role "assistant" }}',
  turn(
    "assistant",
    `{{ .Content }}{{ if .ToolCalls }}<tool_call>[{{ range $at, $_ := .ToolCalls }}{{ if $at }}, {{ end }}${GO_CALL}{{ end }}]</tool_call>{{ end }}`,
  ),
  `{{ else if eq .Role "tool" }}${result("{{ .Content }}")}{{ end }}{{ end }}${OPENING}`,
].join("");

const JINJA_SYSTEM = "{% if messages[0].role == 'system' %}{{ messages[0].content }}{% endif %}";
const JINJA_COMMA = "{% if not loop.first %}, {% endif %}";
const JINJA_TOOLS = `{% for tool in tools %}${JINJA_COMMA}{{ tool | tojson }}{% endfor %}`;
const JINJA_CALL = call("{{ call.function.name }}", "{{ call.function.arguments | tojson }}");

export const JINJA_TEMPLATE = [
  turn("system", `${JINJA_SYSTEM}{% if tools %}{{ '\\n' }}${offer(JINJA_TOOLS)}{% endif %}`),
  `{% for m in messages %}{% if m.role == 'user' %}${turn("user", "{{ m.content }}")}`,
  "{% elif m.role == 'assistant' %}",
  turn(
    "assistant",
    `{{ m.content or '' }}{% if m.tool_calls %}<tool_call>[{% for call in m.tool_calls %}${JINJA_COMMA}${JINJA_CALL}{% endfor %}]</tool_call>{% endif %}`,
  ),
  `{% elif m.role == 'tool' %}${result("{{ m.content }}")}{% endif %}{% endfor %}`,
  `{% if add_generation_prompt %}${OPENING}{% endif %}`,
].join("");

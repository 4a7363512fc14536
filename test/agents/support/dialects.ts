// Just enough of four model APIs (OpenAI Responses and Chat Completions, Anthropic Messages, Gemini) to make a CLI call
// tools and finish.
import { resolve } from 'node:path';

const textOf = (content) => (typeof content === 'string' ? content : content.map((part) => part.text ?? '').join('\n'));

/** Chat Completions, for a CLI whose `call` names its tools. */
const chat = (call) => ({
  isTurn: (url) => url.endsWith('/chat/completions'),
  tools: (body) => (body.tools ?? []).map((tool) => tool.function.name),
  said: (body) => body.messages.filter(({ role }) => role === 'user').map(({ content }) => textOf(content)),
  result(body, id) {
    const message = body.messages.find(({ tool_call_id }) => tool_call_id === id);
    return message && textOf(message.content ?? '');
  },
  call,
  reply({ id, name, args, text }, { model }) {
    const calls = name && [{ index: 0, id, type: 'function', function: { name, arguments: JSON.stringify(args) } }];
    const chunk = (choice) => ({ id, object: 'chat.completion.chunk', model, choices: [{ index: 0, ...choice }] });
    const usage = { prompt_tokens: 100, completion_tokens: 10, total_tokens: 110 };
    return [
      chunk({ delta: { role: 'assistant', content: text, tool_calls: calls } }),
      { ...chunk({ delta: {}, finish_reason: name ? 'tool_calls' : 'stop' }), usage },
    ];
  },
  error: (_status, message) => ({ error: { message, type: 'invalid_request_error' } }),
});

/**
 * For each CLI: which URL is a turn; what a request holds (tools, the user's texts, the result of a call); how a step
 * becomes a call of that CLI's tools; and the events of a reply.
 */
export const DIALECTS = {
  opencode: chat(({ server, tool, args, shell, write, content }) => {
    if (tool) return { name: `${server}_${tool}`, args };
    return shell ? { name: 'bash', args: { command: shell } } : { name: 'write', args: { filePath: write, content } };
  }),

  copilot: chat(({ shell, write, content }) =>
    shell
      ? { name: 'bash', args: { command: shell, description: 'Run it' } }
      : { name: 'create', args: { path: write, file_text: content } },
  ),

  qwen: chat(({ shell, write, content }) =>
    shell
      ? { name: 'run_shell_command', args: { command: shell } }
      : { name: 'write_file', args: { file_path: write, content } },
  ),

  codex: {
    isTurn: (url) => url.endsWith('/responses'),
    tools: (body) =>
      [body, ...body.input]
        .flatMap((holder) => holder.tools ?? [])
        .flatMap((tool) =>
          tool.type === 'namespace' ? tool.tools.map(({ name }) => `${tool.name}.${name}`) : (tool.name ?? tool.type),
        ),
    said: (body) => body.input.filter(({ role }) => role === 'user').map(({ content }) => textOf(content)),
    result(body, id) {
      const item = body.input.find(({ call_id, type }) => call_id === id && type.endsWith('_output'));
      return item && textOf(item.output ?? '');
    },
    call({ server, tool, args, shell, write, content }, { tools }) {
      const namespace = `mcp__${server}`.replace(/\W/g, '_');
      // The models that Codex knows call MCP tools from JavaScript.
      if (tools.includes('functions.exec')) {
        const code = `text((await tools.${namespace}__${tool}(${JSON.stringify(args)})).structuredContent)`;
        return { namespace: 'functions', name: 'exec', input: `// @exec: {"yield_time_ms": 600000}\n${code}` };
      }
      if (tool) return { namespace, name: tool, args };
      const added = content?.replace(/\n$/, '').replace(/^/gm, '+');
      const patch = `*** Begin Patch\n*** Add File: ${write}\n${added}\n*** End Patch`;
      const cmd = shell ?? `apply_patch <<'END'\n${patch}\nEND`;
      // By default Codex answers after ten seconds with whatever has been printed. This is the most that it will wait.
      return { name: 'exec_command', args: { cmd, login: false, yield_time_ms: 30_000 } };
    },
    reply({ id, name, namespace, args, input, text }) {
      const message = (text) => ({ type: 'message', role: 'assistant', content: [{ type: 'output_text', text }] });
      const payload = input
        ? { type: 'custom_tool_call', input }
        : { type: 'function_call', arguments: JSON.stringify(args) };
      const call = { call_id: id, name, namespace, ...payload };
      const items = [text && message(text), name && call].filter(Boolean);
      const usage = { input_tokens: 100, output_tokens: 10, total_tokens: 110 };
      return [
        ...items.map((item) => ({ type: 'response.output_item.done', item })),
        { type: 'response.completed', response: { id: `resp_${id}`, usage } },
      ];
    },
    error: (status, message) => ({
      error: { message, type: status === 429 ? 'rate_limit_error' : 'invalid_request_error' },
    }),
  },

  claude: {
    isTurn: (url) => /\/v1\/messages(\?|$)/.test(url),
    tools: (body) => (body.tools ?? []).map(({ name }) => name),
    said: (body) => body.messages.filter(({ role }) => role === 'user').map(({ content }) => textOf(content)),
    result(body, id) {
      const block = body.messages.flatMap(({ content }) => content).find(({ tool_use_id }) => tool_use_id === id);
      return block && textOf(block.content ?? '');
    },
    call({ server, tool, args, shell, write, content }) {
      if (tool) return { name: `mcp__${server}__${tool}`, args };
      return shell
        ? { name: 'Bash', args: { command: shell } }
        : { name: 'Write', args: { file_path: write, content } };
    },
    reply({ id, name, args, text }, { model }) {
      const usage = { input_tokens: 100, output_tokens: 10 };
      const blocks = [
        text && [
          { type: 'text', text: '' },
          { type: 'text_delta', text },
        ],
        name && [
          { type: 'tool_use', id, name, input: {} },
          { type: 'input_json_delta', partial_json: JSON.stringify(args) },
        ],
      ].filter(Boolean);
      const message = { id: `msg_${id}`, type: 'message', role: 'assistant', model, content: [], usage };
      return [
        { type: 'message_start', message },
        ...blocks.flatMap(([block, delta], index) => [
          { type: 'content_block_start', index, content_block: block },
          { type: 'content_block_delta', index, delta },
          { type: 'content_block_stop', index },
        ]),
        { type: 'message_delta', delta: { stop_reason: name ? 'tool_use' : 'end_turn' }, usage },
        { type: 'message_stop' },
      ];
    },
    error: (status, message) => ({
      type: 'error',
      error: { type: { 401: 'authentication_error', 429: 'rate_limit_error' }[status] ?? 'api_error', message },
    }),
  },

  gemini: {
    isTurn: (url) => url.includes(':streamGenerateContent'),
    tools: (body) => (body.tools ?? []).flatMap((tool) => tool.functionDeclarations ?? []).map(({ name }) => name),
    said: (body) => body.contents.filter(({ role }) => role === 'user').map(({ parts }) => textOf(parts)),
    result(body, id) {
      const parts = body.contents.flatMap(({ parts }) => parts);
      const response = parts.findLast((part) => part.functionResponse?.id?.endsWith(id))?.functionResponse.response;
      return response?.output ?? response?.error;
    },
    call({ server, tool, args, shell, write, content }, { said }) {
      if (tool) return { name: `mcp_${server}_${tool}`, args };
      const [, folder] = /Work in (.+?), and not/.exec(said.join());
      if (shell) return { name: 'run_shell_command', args: { command: shell, dir_path: folder } };
      return { name: 'write_file', args: { file_path: resolve(folder, write), content } };
    },
    reply({ id, name, args, text }) {
      const parts = [text && { text }, name && { functionCall: { id, name, args } }].filter(Boolean);
      const usageMetadata = { promptTokenCount: 100, candidatesTokenCount: 10, totalTokenCount: 110 };
      return [{ candidates: [{ content: { role: 'model', parts }, finishReason: 'STOP' }], usageMetadata }];
    },
    error: (code, message) => ({
      error: {
        code,
        message,
        status: { 401: 'UNAUTHENTICATED', 429: 'RESOURCE_EXHAUSTED' }[code] ?? 'INVALID_ARGUMENT',
      },
    }),
  },
};

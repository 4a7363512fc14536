export function Welcome() {
  return (
    <div class="empty welcome">
      <img src="/icon.svg" alt="" width="56" height="56" />
      <h1>No jobs yet</h1>
      <p>Run one of these in a git repository. The job appears here as it starts.</p>
      <ol class="boxed-list">
        <li>
          <h2>Check the change that you have</h2>
          <p>Runs the repository's tests on a clean copy. It needs no agent.</p>
          <pre class="command">dev-triangle verify --verifier none</pre>
        </li>
        <li>
          <h2>Hand over a task</h2>
          <p>
            An agent that you have installed makes the change, your tests check it, and you decide whether it lands.
          </p>
          <pre class="command">dev-triangle delegate "Fix the date parser"</pre>
        </li>
        <li>
          <h2>Delegate from inside your agent</h2>
          <p>Registers Dev Triangle with Codex, Claude Code or Gemini CLI.</p>
          <pre class="command">dev-triangle setup</pre>
        </li>
      </ol>
    </div>
  );
}

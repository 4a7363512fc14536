import { findHandoff } from '../ledger/find-handoff.ts';
import { type Mailbox, submissionAnswer, submitReport } from '../ledger/mailbox.ts';
import { reportInput } from '../ledger/report.ts';
import { RESULT_MARKER } from '../ledger/result-file.ts';
import { chooseResultPath } from '../ledger/result-path.ts';
import { TriangleError } from '../src/base/errors.ts';
import { VERSION } from '../src/base/install.ts';
import type { ServerDeclaration } from '../src/base/serve.ts';
import { defineTool } from '../src/base/tool.ts';

const NAME = 'dev-triangle-report';

interface ReportContext extends Mailbox {
  /** Set when the server was started for one run. */
  onlyHandoff: string | undefined;
  logDefect(error: unknown): void;
}

const health = defineTool({
  name: 'dev_triangle_report_health',
  description: 'Check that reports can be delivered.',
  effect: 'reads',
  returns: 'server, paths, handoffCount, resultMarker',
  input: {},
  async run(_args, { store, paths }: ReportContext) {
    const { home, ledger, handoffs, results } = paths;
    return {
      server: { name: NAME, version: VERSION },
      paths: { home, ledger, handoffs, results },
      handoffCount: (await store.list({ kinds: ['handoff'] })).length,
      resultMarker: RESULT_MARKER,
    };
  },
});

const complete = defineTool({
  name: 'complete_dev_triangle_handoff',
  description: 'Submit your report, once, as your last step. A verifier must give `verdict`.',
  effect: 'adds',
  returns: 'handoff, status, accepted (false when the report came too late and was kept as a note), result',
  meta: { 'anthropic/alwaysLoad': true, 'antigravity/alwaysLoad': true },
  input: reportInput,
  async run({ handoff: reference, resultPath, ...report }, context: ReportContext) {
    const found = await findHandoff(context.store, reference);
    if (context.onlyHandoff && context.onlyHandoff !== found.id) {
      throw new TriangleError('wrong_handoff', `This run reports on ${context.onlyHandoff} only. Give that id.`);
    }
    const path = await chooseResultPath(context.paths, found, resultPath, false);
    return submissionAnswer(context.paths, await submitReport(context, found, report, path));
  },
});

export const reportServer: ServerDeclaration<ReportContext> = {
  name: NAME,
  instructions: 'When your handoff is done, call complete_dev_triangle_handoff with the HANDOFF_ID from your prompt.',
  tools: [health, complete],
};

import { reportInput } from '../ledger/report.ts';
import { RESULT_MARKER } from '../ledger/result-marker.ts';
import type { HomePaths } from '../src/base/home.ts';
import { VERSION } from '../src/base/install.ts';
import type { ServerDeclaration } from '../src/base/serve.ts';
import { defineTool } from '../src/base/tool.ts';
import type { Desk } from './desk.ts';

const NAME = 'dev-triangle-report';

interface ReportContext {
  paths: HomePaths;
  desk: Desk;
  logDefect(error: unknown): void;
}

const health = defineTool({
  name: 'dev_triangle_report_health',
  description: 'Check that reports can be delivered.',
  effect: 'reads',
  returns: 'server, paths, handoffCount, resultMarker',
  input: {},
  async run(_args, { desk, paths }: ReportContext) {
    const { home, ledger, handoffs, results } = paths;
    return {
      server: { name: NAME, version: VERSION },
      paths: { home, ledger, handoffs, results },
      handoffCount: await desk.countHandoffs(),
      resultMarker: RESULT_MARKER,
    };
  },
});

const complete = defineTool({
  name: 'complete_dev_triangle_handoff',
  description: 'Submit your report, once, as your last step. A verifier must give `verdict`.',
  effect: 'adds',
  routine: true,
  returns: 'handoff, status, accepted (false when the report came too late to count), result',
  meta: { 'anthropic/alwaysLoad': true, 'antigravity/alwaysLoad': true },
  input: reportInput,
  run: (submission, { desk }: ReportContext) => desk.take(submission),
});

export const reportServer: ServerDeclaration<ReportContext> = {
  name: NAME,
  instructions: 'When your handoff is done, call complete_dev_triangle_handoff with the HANDOFF_ID from your prompt.',
  tools: [health, complete],
};

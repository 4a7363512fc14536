import { antigravityTools } from './antigravity/tools.ts';
import { julesTools } from './jules/tools.ts';
import { prepareJulesRepo } from './publish/tools.ts';

/** The Python original's tools, under the kind of provider that they drive. */
export const VENDOR_TOOLS = {
  jules: [...julesTools, prepareJulesRepo],
  antigravity: antigravityTools,
};

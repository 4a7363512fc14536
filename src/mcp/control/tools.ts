import { antigravityTools } from '../../original/antigravity/tools.ts';
import { julesTools } from '../../original/jules/tools/tools.ts';
import { publishTools } from '../../original/publish/tools.ts';
import { healthTools } from './health/tools.ts';
import { jobTools } from './jobs/tools.ts';
import { taskTools } from './tasks/tools.ts';

/** `always` is listed under every profile, and each other group under one that has a provider of that kind. */
export const TOOL_GROUPS = {
  always: [...taskTools, ...jobTools, ...healthTools],
  jules: [...julesTools, ...publishTools],
  antigravity: antigravityTools,
};

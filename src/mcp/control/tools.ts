import { healthCheck } from '../../original/health/tools.ts';
import { VENDOR_TOOLS } from '../../original/tools.ts';
import { jobTools } from './jobs/tools.ts';
import { taskTools } from './tasks/tools.ts';

/** `always` is listed under every profile, and each other group under one that has a provider of that kind. */
export const TOOL_GROUPS = {
  always: [...taskTools, ...jobTools, healthCheck],
  ...VENDOR_TOOLS,
};

import * as z from 'zod';
import type { ProviderConfig } from '../../../ledger/common.ts';
import { checkConfig } from '../../base/config.ts';
import type { Env } from '../../base/home.ts';
import { configuredCommand, programName } from './locate.ts';

const optionsSchema = z.object({
  executionStyle: z.enum(['auto', 'agy_print', 'ide_chat', 'prompt_arg']).default('auto'),
  promptArg: z
    .string()
    .regex(/^(-[A-Za-z]|--?[A-Za-z][A-Za-z0-9-]{1,60})$/, 'expected one bare flag, such as -p or --prompt')
    .default('-p'),
  mode: z
    .string()
    .regex(/^\w[\w.-]{0,60}$/, 'expected one word, such as agent')
    .default('agent'),
  windowMode: z.enum(['new', 'reuse', 'none']).default('new'),
});

type Written = z.infer<typeof optionsSchema>;
export type RunOptions = Written & { executionStyle: Exclude<Written['executionStyle'], 'auto'> };

const VARIABLES = {
  executionStyle: 'ANTIGRAVITY_EXECUTION_STYLE',
  promptArg: 'ANTIGRAVITY_PROMPT_ARG',
  mode: 'ANTIGRAVITY_CHAT_MODE',
  windowMode: 'ANTIGRAVITY_WINDOW_MODE',
};

export const SETTINGS = [
  ...Object.values(VARIABLES),
  'ANTIGRAVITY_COMMAND',
  'ANTIGRAVITY_AGY_MODEL',
  'ANTIGRAVITY_AGY_PRINT_TIMEOUT',
  'ANTIGRAVITY_AGY_SKIP_PERMISSIONS',
  // The editor needs a screen to open on.
  'DISPLAY',
  'WAYLAND_DISPLAY',
  'XAUTHORITY',
];

/** How to start the program: the choice for this run, else the environment's, else the default. */
export function runOptions(config: ProviderConfig, env: Env): RunOptions {
  const written = Object.entries(VARIABLES).map(([key, variable]) => {
    const chosen = config.options?.[key];
    const isOpen = chosen === undefined || (key === 'executionStyle' && chosen === 'auto');
    return [key, isOpen ? env[variable]?.trim() || undefined : chosen];
  });
  const { executionStyle, ...rest } = checkConfig(optionsSchema, Object.fromEntries(written), {
    where: 'An Antigravity argument or ANTIGRAVITY_* variable',
    code: 'invalid_arguments',
  });
  return { ...rest, executionStyle: executionStyle === 'auto' ? styleFor(config, env) : executionStyle };
}

function styleFor(config: ProviderConfig, env: Env): RunOptions['executionStyle'] {
  // A profile may start it through another program: ["wsl", "agy"].
  const words = config.command ?? [configuredCommand(config, env) ?? 'agy'];
  const names = words.map(programName);
  if (names.includes('agy')) return 'agy_print';
  return names.includes('antigravity-ide') ? 'ide_chat' : 'prompt_arg';
}

/** Whether agy runs with every action approved, and without its own sandbox. */
export function skipsPermissions(env: Env): boolean {
  return /^(1|true|yes|on)$/i.test(env.ANTIGRAVITY_AGY_SKIP_PERMISSIONS?.trim() ?? '');
}

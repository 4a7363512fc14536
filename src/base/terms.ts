/**
 * What an orchestrator calls the things that our advice and our errors name. The command line and the dashboard each
 * have terms of their own, so a sentence is written once and text from users is never rewritten.
 */
export const TOOL_TERMS = {
  list: 'job_list',
  wait: 'job_wait',
  approve: 'task_reply with approvePlan: true',
  reply: 'task_reply with a message',
  retry: 'task_reply',
  recheck: 'task_reply with recheck: true',
  land: 'task_land',
  choose: 'task_reply with attempt',
  cancel: 'job_cancel',
  verifySession: (id: string): string => `task_verify with session ${id}`,
  /** Any other tool or argument, given its name in the tool list. */
  nameOf: (name: string) => name,
};

export type Terms = typeof TOOL_TERMS;

import { type Terms, TOOL_TERMS } from '../base/terms.ts';

/** The page's buttons. Arguments keep their names, which are those of its API too. */
export const PAGE_TERMS: Terms = {
  list: 'The list of jobs',
  wait: 'This page',
  approve: 'Approve plan',
  reply: 'Reply',
  retry: 'Try again',
  recheck: 'Check again',
  land: 'Land',
  choose: 'Choose',
  cancel: 'Cancel',
  verifySession: (id) => `\`dev-triangle verify --session ${id}\``,
  nameOf: TOOL_TERMS.nameOf,
};

/** Shown wherever agy fills a role. */
export const AGY_NOTICE =
  'Google is reported not to support agy under third-party agents on consumer sign-ins. To be safe, give agy an API ' +
  'key (name GEMINI_API_KEY in the profile, and set "modelProvider": "gemini" in its settings), or choose another ' +
  'verifier: `dev-triangle setup --verifier codex`, or claude, or gemini.';

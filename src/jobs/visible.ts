// The dashboard's page bundles this file, so it imports nothing.

/** Every control character but a tab and a line's end, and the direction overrides. */
const UNSAFE = /[^\P{Cc}\n\t\r]|\r(?!\n)|[\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

/** Spells out what would make a text read as something that it is not. Dropping it would hide part of a change. */
export function visible(text: string): string {
  return text.replace(
    UNSAFE,
    (character) => `<U+${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}>`,
  );
}

/** A list of names, written with white space between them. */
export const words = (list: string): string[] => list.trim().split(/\s+/);

/** Input past one of these is refused. docs/sysml.md states them. */
export const LIMITS = {
  fileBytes: 8 * 2 ** 20,
  modelBytes: 64 * 2 ** 20,
  files: 10_000,
  /** Files and folders of any kind that the search for model files may pass. */
  folderEntries: 500_000,
  archiveEntries: 20_000,
  nesting: 200,
  nameLength: 1000,
  /** Name lookups for each reference, on average. */
  lookupsPerReference: 2000,
} as const;

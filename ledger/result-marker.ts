/** The last line of a finished result file. In a file that imports nothing, because the dashboard's page uses it too. */
export const RESULT_MARKER = 'DEV_TRIANGLE_RESULT_READY';

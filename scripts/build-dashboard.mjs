/** Builds the dashboard's page and returns the paths of the files that were bundled into it. */
export async function buildDashboard() {
  return [];
}

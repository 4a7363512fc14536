export function sum(figures: readonly number[]): number {
  return figures.reduce((total, each) => total + each, 0);
}

export function DiffStat({ insertions, deletions }: { insertions: number; deletions: number }) {
  return (
    <span class="stat">
      <span class="mark good">+{insertions.toLocaleString('en')}</span>{' '}
      <span class="mark bad">−{deletions.toLocaleString('en')}</span>
    </span>
  );
}

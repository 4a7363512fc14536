import { Problem, Sentence } from '../parts/basics.tsx';

/** Something that could not be loaded, and the way to ask again. */
export function Failed({ message, retry }: { message: string; retry(): void }) {
  return (
    <Problem>
      <span class="with-button">
        <span>
          <Sentence text={message} />
        </span>
        <button type="button" onClick={retry}>
          Load again
        </button>
      </span>
    </Problem>
  );
}

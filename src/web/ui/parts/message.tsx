import { useInfo } from '../data/api.js';
import { inButtonWords } from '../data/page-words.js';

/** One of the client's messages. A read-only UI has no buttons, so there it keeps its commands. */
export function Message({ text }: { text: string }) {
  const shown = useInfo()?.readOnly ? text : inButtonWords(text);
  return shown.split(/`([^`]+)`/).map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part));
}

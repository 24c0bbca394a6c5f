const MIN_LENGTH = 8;
const MIN_PHRASE_LENGTH = 20;
/** Words with perhaps a number after each, as in `postgres`, `Password123!` or `my_app_dev`. */
const WORDS = /^(?:[A-Z]?[a-z]{2,}|[A-Z]{3,})\d{0,4}(?:[-_. ](?:[A-Z]?[a-z]+|[A-Z]+)\d{0,4})*!?$|^\d{1,11}$/;
/** The defaults of development set-ups. Everyone knows them, and a mask wherever one is printed would only give it away. */
const STOCK_WORDS = new Set(
  `postgres postgresql rabbitmq keycloak minioadmin wordpress cassandra clickhouse elasticsearch database localhost
   password changeme changethis placeholder administrator username development production disabled required undefined`.split(
    /\s+/,
  ),
);

export function isStockWord(value: string): boolean {
  return STOCK_WORDS.has(value.toLowerCase());
}

/** Four small letters in a row are rare in random text, and make up most of a name or a phrase. */
export function looksRandom(text: string): boolean {
  const inWords = text.match(/[A-Z]?[a-z]{4,}/g)?.join('').length ?? 0;
  const changes = text.match(/[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[A-Za-z])/g)?.length ?? 0;
  return changes >= 3 && inWords < text.length * 0.75;
}

/** Whether a value is unlikely to stand in a file for any reason but that someone copied it there. */
export function isDistinctive(value: string): boolean {
  return value.length >= MIN_PHRASE_LENGTH || (value.length >= MIN_LENGTH && !WORDS.test(value));
}

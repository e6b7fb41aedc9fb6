// Finds the board's pages by their links, so that a new page is never left out of a check.

const DOWNLOADS = /\/(files\/|log$|export$|costs\.csv)/;
/** The parts of a query that lead to another kind of page, and not to other rows. */
const VIEWS = ["view", "raw", "past"];

/** The same for all pages of one kind. */
function kindOf({ pathname, searchParams }) {
  const record = /\/(issues|runs|agents|projects|goals|routines|skills)\/(?!new$)[^/]+/;
  const view = VIEWS.flatMap((name) => searchParams.getAll(name));
  const path = pathname.replace(/^\/c\/[^/]+\//, "").replace(/^/, "/");
  return [path.replace(record, "/$1/one"), ...view].join("-").replaceAll("/", "-").slice(1);
}

/** Opens the pages at `paths`, and one page of each other kind that they lead to. */
export async function* crawl(page, home, paths = []) {
  const queue = ["", "search?q=a", ...paths].map((path) => new URL(path, home));
  const seen = new Set(queue.map(kindOf));
  for (const url of queue) {
    await page.goto(`${url}`);
    const links = await page.locator("a[href]").evaluateAll((all) => all.map((it) => it.href));
    for (const link of links.filter((it) => `${it}`.startsWith(home)).map((it) => new URL(it))) {
      if (DOWNLOADS.test(link.pathname) || seen.has(kindOf(link))) continue;
      seen.add(kindOf(link));
      queue.push(link);
    }
    yield kindOf(url) || "home";
  }
}

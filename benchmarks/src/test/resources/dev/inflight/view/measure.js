// Measures the page in a frame, with every <details> element open.
function measureFrame(frame) {
  const page = frame.contentDocument;
  const selectAll = (selector, within = page) => [...within.querySelectorAll(selector)];
  const getBox = element => element.getBoundingClientRect();
  const getStyle = element => frame.contentWindow.getComputedStyle(element);
  const getBrightness = colour => colour.match(/[\d.]+/g).slice(0, 3).reduce((sum, part) => sum + part / 765, 0);
  const countLines = range => new Set([...range.getClientRects()].map(rect => Math.round(rect.top))).size;
  const findBrokenWords = cell => [...cell.textContent.matchAll(/(?<!\S)[\w.,]{1,24}(?!\S)/g)].filter(word => {
    const range = page.createRange();
    range.setStart(cell.firstChild, word.index);
    range.setEnd(cell.firstChild, word.index + word[0].length);
    return countLines(range) > 1;
  }).map(word => word[0]);
  const parseValue = row => row.querySelector('.value').textContent.replaceAll(',', '').match(/[\d.]+/)[0];
  const getLastDigitValue = number => number.includes('.') ? 10 ** -number.split('.')[1].length : 10 ** number.match(/0*$/)[0].length;
  // A card, which has no header, names each column in its cell.
  const lacksColumnNames = row => {
    frame.contentWindow.location.hash = row.id;
    const header = getBox(row.closest('table').querySelector('th'));
    return header.height > 0 && (header.top < -1 || header.bottom > getBox(row).top + 1);
  };

  const firstScreen = selectAll('h1, h2, p, pre')
    .filter(element => getBox(element).height > 0 && getBox(element).bottom <= frame.clientHeight)
    .map(element => element.innerText).join('\n');
  const initialText = page.body.innerText;
  selectAll('details').forEach(details => details.open = true);
  const labels = selectAll('svg text');
  const backgroundBrightness = getBrightness(getStyle(page.body).backgroundColor);
  return {
    firstScreen,
    initialText,
    text: page.body.innerText,
    backgroundBrightness,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    externalReferenceCount: selectAll('script, img, link, [src], [href]:not([href^="#"])').length,
    links: selectAll('nav a').map(link => page.querySelector(link.getAttribute('href')).textContent),
    brokenWords: selectAll('td, th').flatMap(findBrokenWords),
    clippedLabels: labels.filter(label => {
      const inner = getBox(label), outer = getBox(label.closest('svg'));
      return inner.left < outer.left - 1 || inner.right > outer.right + 1 || inner.bottom > outer.bottom + 1;
    }).map(label => label.textContent),
    minLabelSize: Math.min(99, ...labels.map(label => parseFloat(getStyle(label).fontSize) * label.getScreenCTM().a)),
    maxPictureBrightness: Math.max(0, ...selectAll('.picture rect')
      .filter(rect => getBox(rect).width > 0.9 * getBox(rect.closest('svg')).width && getBox(rect).height > 100)
      .map(rect => getBrightness(getStyle(rect).fill))),
    minLabelContrast: Math.min(1, ...labels.filter(label => label.textContent.length > 3)
      .map(label => Math.abs(getBrightness(getStyle(label).fill) - backgroundBrightness))),
    bars: selectAll('figure:has(.bar)').map(chart => selectAll('.row:not(:has(.cut))', chart).map(row => ({
      value: parseFloat(parseValue(row)),
      roundingError: getLastDigitValue(parseValue(row)) / 2 / parseValue(row) || 0,
      width: getBox(row.querySelector('.bar')).width,
      height: getBox(row.querySelector('.bar')).height,
    }))),
    lines: selectAll('.lines g').map(line => selectAll('circle', line).map(dot => ({ x: getBox(dot).x, y: getBox(dot).y }))),
    rows: selectAll('tr:has(td)').map(row => ({ name: row.cells[0].textContent, colour: getStyle(row).backgroundColor })),
    // Last, because it scrolls the page.
    linkedRowsWithoutColumnNames: selectAll('tr[id]').filter(lacksColumnNames).map(row => row.id),
  };
}

onload = () => {
  const renderings = [...document.querySelectorAll('iframe')].map(measureFrame);
  document.body.textContent = encodeURIComponent(JSON.stringify(renderings));
};

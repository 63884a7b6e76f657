package dev.inflight.planner;

import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.simulation.Timeline;
import java.io.StringReader;
import java.util.List;
import java.util.stream.IntStream;
import javax.xml.xpath.XPathConstants;
import javax.xml.xpath.XPathExpressionException;
import javax.xml.xpath.XPathFactory;
import org.junit.jupiter.api.Test;
import org.w3c.dom.NodeList;
import org.xml.sax.InputSource;

class TimelinePictureTest {
    private static final List<Timeline> TIMELINES = Timeline.ofPlainStrategies(Timeline.REFERENCE, 5);

    @Test
    void aLongTitleIsWrappedAndEscaped() throws XPathExpressionException {
        String title = "10,000 calls of <b> & more, at most 2,147,483,647 at once, and some words beyond that";
        String svg = new TimelinePicture(TIMELINES, 5, 5, 40_000_000_000L).renderSvg(title);
        List<String> lines = selectText(svg, "//*[@font-size=15]");
        assertThat(String.join(" ", lines)).isEqualTo(title);
        assertThat(lines).allMatch(line -> line.length() <= 36);
    }

    @Test
    void thePoolComesFirstAndCallsAboveTheLimitAreMarked() throws XPathExpressionException {
        String svg = new TimelineView(TIMELINES, 5).toSvg();
        assertThat(selectText(svg, "//*[@font-size=14]/*[1]"))
                .containsExactly("pool", "chain", "window", "batches", "sequential", "allAtOnce, awaitEach");
        assertThat(selectText(svg, "//*[local-name()='rect'][@class='tl-over']"))
                .hasSize(20);
    }

    private static List<String> selectText(String svg, String path) throws XPathExpressionException {
        NodeList nodes = (NodeList) XPathFactory.newInstance()
                .newXPath()
                .evaluate(path, new InputSource(new StringReader(svg)), XPathConstants.NODESET);
        return IntStream.range(0, nodes.getLength())
                .mapToObj(node -> nodes.item(node).getTextContent())
                .toList();
    }
}

package dev.inflight.latency;

import dev.inflight.workload.Durations;
import java.io.IOException;
import java.io.Reader;
import java.util.Objects;
import javax.xml.stream.Location;
import javax.xml.stream.XMLInputFactory;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamReader;

/** JMeter's XML results. A call is an outermost sample that is not a transaction. */
final class JmeterXml {
    private JmeterXml() {}

    static LatencyProfile read(Reader reader) throws IOException {
        XMLInputFactory factory = XMLInputFactory.newDefaultFactory();
        factory.setProperty(XMLInputFactory.SUPPORT_DTD, false);
        // From JDK 24 these limits count each &lt; in saved responses. Without a DTD, no entity can grow.
        factory.setProperty("jdk.xml.maxGeneralEntitySizeLimit", 0);
        factory.setProperty("jdk.xml.totalEntitySizeLimit", 0);
        try {
            return readSamples(factory.createXMLStreamReader(reader))
                    .buildProfile(Durations.Unit.MILLISECONDS, "JMeter's XML");
        } catch (XMLStreamException e) {
            if (e.getNestedException() instanceof IOException cause) {
                throw cause;
            }
            throw new IllegalArgumentException(
                    formatLocation(e.getLocation()) + "the XML is malformed or truncated", e);
        }
    }

    private static SampleCollector readSamples(XMLStreamReader xml) throws XMLStreamException {
        SampleCollector samples = new SampleCollector();
        boolean inResults = false;
        int depthInCall = 0;
        while (xml.hasNext()) {
            xml.next();
            if (xml.isStartElement() && !inResults) {
                inResults = xml.getLocalName().equals("testResults");
                if (!inResults) {
                    throw new IllegalArgumentException(
                            "this is XML or HTML, but not JMeter's results; " + UnsupportedFormat.USE_PERCENTILES);
                }
            } else if (xml.isEndElement() && isSample(xml)) {
                depthInCall = Math.max(0, depthInCall - 1);
            } else if (xml.isStartElement() && isSample(xml)) {
                if (depthInCall > 0) {
                    samples.excludeRow(JmeterRows.SUB_RESULTS);
                    depthInCall++;
                } else if (JmeterRows.isTransaction(getAttribute(xml, "rm"))) {
                    samples.excludeRow(JmeterRows.TRANSACTIONS);
                } else {
                    addCall(xml, samples);
                    depthInCall = 1;
                }
            }
        }
        return samples;
    }

    private static void addCall(XMLStreamReader xml, SampleCollector samples) {
        try {
            String code = getAttribute(xml, "rc");
            samples.addCall(
                    Durations.parseMillis(getAttribute(xml, "t"), Durations.Unit.MILLISECONDS),
                    code.isEmpty() ? getAttribute(xml, "s") : code,
                    getAttribute(xml, "rm"));
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(formatLocation(xml.getLocation()) + e.getMessage(), e);
        }
    }

    private static boolean isSample(XMLStreamReader xml) {
        return xml.getLocalName().equals("httpSample") || xml.getLocalName().equals("sample");
    }

    private static String getAttribute(XMLStreamReader xml, String name) {
        return Objects.requireNonNullElse(xml.getAttributeValue(null, name), "");
    }

    private static String formatLocation(Location location) {
        return location == null ? "" : "line " + location.getLineNumber() + ": ";
    }
}

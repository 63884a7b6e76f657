package dev.inflight.latency;

import java.util.List;
import java.util.regex.Pattern;

/** A common file format that cannot be read as calls, and what to use instead. */
record UnsupportedFormat(String pattern, String name, String advice) {
    static final String USE_PERCENTILES = "use percentiles instead, as in --latency p50=80ms,p99=1.2s";

    private static final List<UnsupportedFormat> FORMATS = List.of(
            new UnsupportedFormat(
                    "\\A\\x00{4}.\\d\\.\\d+\\.\\d",
                    "Gatling's binary log", "take the percentiles from its report, as in --latency p50=80ms,p99=1.2s"),
            new UnsupportedFormat(
                    "\\APK\\x03\\x04",
                    "a zip archive or a workbook, not a text file",
                    "unpack it, or save it as CSV in UTF-8"),
            new UnsupportedFormat(
                    "(?s)\\A.{0,20}\\x06Result.{0,300}BytesOut",
                    "vegeta's binary results",
                    "convert them with 'vegeta encode'"),
            new UnsupportedFormat("\\x00", "not a text file", "unpack it, or save it as CSV in UTF-8"),
            new UnsupportedFormat(
                    "Request Count.*(Median Response Time)|User Count.*Requests/s",
                    "Locust's summary, not its calls",
                    USE_PERCENTILES),
            new UnsupportedFormat(
                    "(?m)^\"?Label\"?[,;\t]\"?# ?Samples",
                    "JMeter's summary, not its calls",
                    "use the results file that 'jmeter -l' writes"),
            new UnsupportedFormat(
                    "(?m)^Percentage served,Time in ms|^This is ApacheBench",
                    "ApacheBench's summary, not its calls",
                    "use the file that 'ab -g' writes"),
            new UnsupportedFormat(
                    "(?m)^Summary:\\s+(Total|Success rate):",
                    "hey's or oha's summary, not its calls",
                    "use the output of 'hey -o csv' or 'oha --output-format csv'"),
            new UnsupportedFormat(
                    "(?m)^Requests +\\[total, rate",
                    "vegeta's summary, not its calls",
                    "use the output of 'vegeta encode'"),
            new UnsupportedFormat(
                    "http_req_duration\\.{3,}:",
                    "k6's summary, not its calls",
                    "use the file that 'k6 run --out csv=FILE' writes"),
            new UnsupportedFormat(
                    "(?m)^#\\[Histogram log format|,HISTF",
                    "HdrHistogram's interval log",
                    "use the .hgrm file that its HistogramLogProcessor generates from it"),
            new UnsupportedFormat("_bucket\\{.*le=\"", "a Prometheus histogram", USE_PERCENTILES),
            new UnsupportedFormat("\\A\\s*\\[\\s*[\\d{\\[\"][^\\]]*(\\]\\s*\\z|,)", "a JSON array", USE_PERCENTILES),
            new UnsupportedFormat(
                    "(?s)\\ARunning \\S+ test @(?!.*TotalCount)", "wrk's summary, not its calls", USE_PERCENTILES));

    static void rejectIfKnown(String prefix) {
        for (UnsupportedFormat format : FORMATS) {
            if (Pattern.compile(format.pattern).matcher(prefix).find()) {
                throw new IllegalArgumentException("cannot be read: this is " + format.name + "; " + format.advice);
            }
        }
    }
}

<?xml version="1.0" encoding="UTF-8"?>
<!-- Two records to try a collector on: protocol classpath, splitOnElement record. -->
<records xmlns="http://www.openarchives.org/OAI/2.0/" xmlns:oai_dc="http://www.openarchives.org/OAI/2.0/oai_dc/"
    xmlns:dc="http://purl.org/dc/elements/1.1/">
  <record>
    <header><identifier>oai:example.org:1</identifier><datestamp>2026-03-01</datestamp></header>
    <metadata><oai_dc:dc><dc:title>Sowing calendar</dc:title><dc:subject>Seeds</dc:subject></oai_dc:dc></metadata>
  </record>
  <record>
    <header><identifier>oai:example.org:2</identifier><datestamp>2026-03-02</datestamp></header>
    <metadata><oai_dc:dc><dc:title>Plan of the herb beds</dc:title><dc:subject>Herbs</dc:subject></oai_dc:dc></metadata>
  </record>
</records>

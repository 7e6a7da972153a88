<?xml version="1.0" encoding="UTF-8"?>
<config>
  <luceneMatchVersion>10.3</luceneMatchVersion>
  <schemaFactory class="ClassicIndexSchemaFactory"/>
  <codecFactory class="solr.SchemaCodecFactory"/>
  <statsCache class="org.apache.solr.search.stats.ExactStatsCache"/>

  <updateHandler class="solr.DirectUpdateHandler2">
    <updateLog><str name="syncLevel">fsync</str></updateLog>
    <autoCommit><maxTime>30000</maxTime><openSearcher>false</openSearcher></autoCommit>
  </updateHandler>

  <query>
    <maxBooleanClauses>${solr.max.booleanClauses:1024}</maxBooleanClauses>
    <filterCache maxRamMB="${bothways.filterCacheMB:128}" autowarmCount="0"/>
    <cache name="perSegFilter" size="16" autowarmCount="100%" regenerator="solr.NoOpRegenerator"/>
    <enableLazyFieldLoading>true</enableLazyFieldLoading>
  </query>

  <!-- The client uses only these two paths, so it can neither read nor alter a collection that is not ours. -->
  <requestHandler name="/bothways-read" class="solr.SearchHandler">
    <lst name="defaults"><str name="echoParams">none</str><str name="df">terms</str></lst>
  </requestHandler>
  <requestHandler name="/bothways-write" class="solr.UpdateRequestHandler"/>

  <requestHandler name="/select" class="solr.SearchHandler"/>
</config>

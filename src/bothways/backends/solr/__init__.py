"""An index in a SolrCloud collection. Solr nominates candidates; their scores are worked out here."""

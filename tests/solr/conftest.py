from solr_cluster import solr_location

__all__ = ["solr_location"]

<?xml version="1.0" encoding="UTF-8"?>
<OpenSearchDescription xmlns="http://a9.com/-/spec/opensearch/1.1/">
  <ShortName>Googol</ShortName>
  <Description>Search the sites you choose</Description>
  <InputEncoding>UTF-8</InputEncoding>
  <Image type="image/svg+xml" width="16" height="16">{{ base }}/static/icon.svg</Image>
  <Url type="text/html" method="get" template="{{ base }}/?words={searchTerms}"/>
  <Url type="application/x-suggestions+json" method="get" template="{{ base }}/api/v1/suggest?words={searchTerms}"/>
</OpenSearchDescription>

<?xml version="1.0" encoding="UTF-8"?>
{{#tests}}
<testsuites name="linesman compare">
  <testsuite name="compare" tests="{{count}}" failures="{{failures}}" errors="{{errors}}" skipped="{{skipped}}">
    {{#cases}}
    <testcase classname="compare" name="{{name}}{{?metric}} {{metric}}{{/metric}}{{?place}} {{place}}{{/place}}">
      {{?failed}}
      <failure message="{{from}} -&gt; {{to}}">{{name}}{{?metric}} {{metric}}{{/metric}}: {{from}} -&gt; {{to}}{{?change}}, {{change}}{{/change}}{{?interval}} ({{interval}}){{/interval}}{{?note}}; {{note}}{{/note}}</failure>
      {{/failed}}
      {{?unverified}}
      <error message="{{from}} -&gt; {{to}}">{{name}}{{?metric}} {{metric}}{{/metric}}: {{from}} -&gt; {{to}}; {{note}}</error>
      {{/unverified}}
      {{?unclear}}
      <skipped message="{{from}} -&gt; {{to}}{{?note}}; {{note}}{{/note}}"/>
      {{/unclear}}
    </testcase>
    {{/cases}}
  </testsuite>
  {{?empty}}
  <testsuite name="inputs" tests="1" failures="0" errors="1">
    <testcase classname="compare" name="the inputs have a measurement in common">
      <error message="{{headline}}">{{scope}}</error>
    </testcase>
  </testsuite>
  {{/empty}}
  {{#doubts}}
  <testsuite name="inputs" tests="1" failures="0" errors="1">
    <testcase classname="compare" name="the inputs can be relied on">
      <error message="{{.}}">{{scope}}</error>
    </testcase>
  </testsuite>
  {{/doubts}}
</testsuites>
{{/tests}}

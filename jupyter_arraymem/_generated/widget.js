// Generated from labextension/src by make bundles. Do not edit.
var f=class extends Error{},h=class{constructor(e){this.send=e;this.waiting=new Map;this.prefix=Math.random().toString(36).slice(2);this.count=0}request(e,a){let n=`${this.prefix}-${++this.count}`;return new Promise((s,i)=>{this.send({...a,id:n,action:e}),this.waiting.set(n,{resolve:s,reject:i})})}receive(e){let{id:a,result:n,error:s}=e??{},i=typeof a=="string"?this.waiting.get(a):void 0;this.waiting.delete(a),typeof s=="string"?i?.reject(new Error(s)):i?.resolve(n)}abandonRequests(){this.waiting.forEach(e=>e.reject(new f)),this.waiting.clear()}};function r(t,{onclick:e,...a},...n){let s=document.createElement(t);for(let[i,o]of Object.entries(a))(typeof o=="string"||o===!0)&&s.setAttribute(i,o===!0?"":o);return s.onclick=e??null,s.append(...R(n)),s}function d(t,...e){return r("button",{type:"button",...t},...e)}function g(t,...e){let a=R(e),n=[...t.childNodes],s=a.map(i=>{let o=n.findIndex(p=>k(p)===k(i)),[l]=o<0?[]:n.splice(o,1);return l?N(l,i):i});n.forEach(i=>i.remove()),s.forEach((i,o)=>{t.childNodes[o]!==i&&t.insertBefore(i,t.childNodes[o]??null)})}function R(t){return t.flat().filter(e=>!!e).map(e=>typeof e=="string"?document.createTextNode(e):e)}function k(t){return`${t.nodeName} ${t instanceof HTMLElement?t.dataset.key??"":""}`}function N(t,e){if(t instanceof HTMLElement&&e instanceof HTMLElement){for(let a of t.getAttributeNames().filter(n=>!e.hasAttribute(n)))t.removeAttribute(a);for(let{name:a,value:n}of e.attributes)t.getAttribute(a)!==n&&t.setAttribute(a,n);t.onclick=e.onclick,g(t,[...e.childNodes])}else t.nodeValue!==e.nodeValue&&(t.nodeValue=e.nodeValue);return t}function $(){return{holders:[],libraries:[],devices:[],minSize:0,search:"",sort:"holds",top:0,open:[],pages:[]}}function y(t){return r("span",{class:`am-swatch am-fill-${t}`,"aria-hidden":"true"})}function T(t,e,a,n=0){let s=(o,l,p)=>r("span",{class:`am-fill-${o}`,style:`width: ${100*l/(e||1)}%`,title:p}),i=a.map(o=>`${o.label} ${o.size}`).join(", ");return[r("div",{class:"am-bar",role:"img","aria-label":`${t}: ${i}`},a.map(o=>s(o.fill,o.nbytes,`${o.label}: ${o.size}`)),n>0&&s("unknown",n,"In use, but in no array")),r("div",{class:"am-legend"},a.map(o=>r("span",{},y(o.fill),r("span",{class:"am-muted"},o.label),o.size)))]}function E(t){let e=t.parts.map(a=>({...a,fill:a.holder}));return r("section",{class:"am-device","data-key":`device ${t.name}`},r("div",{class:"am-spread"},r("strong",{},t.name),r("span",{},r("strong",{},t.size),r("span",{class:"am-muted"}," in arrays"))),T(t.name,t.scale,e,t.unexplained),t.allocator&&r("div",{class:"am-muted"},t.allocator),t.peak&&r("div",{class:"am-muted"},t.peak),t.driver&&r("div",{class:"am-muted"},t.driver))}function M({size:t,scale:e,parts:a,peak:n}){let s=a.map(i=>({...i,fill:`part-${i.name}`}));return r("section",{class:"am-process","data-key":"process"},r("div",{class:"am-spread"},r("strong",{},"process"),r("strong",{},t)),T("process",e,s),n&&r("div",{class:"am-muted"},n))}function H({cells:t,growing:e},a){let[n,s]=[t[0],t[t.length-1]];if(!n||!s||n===s)return null;let i=t.reduce((l,p)=>(p.nbytes??-1)>(l.nbytes??-1)?p:l),o=`From ${n.size} after cell ${n.cell} to ${s.size} after cell ${s.cell}`;return r("section",{class:"am-history","data-key":"history"},r("div",{class:"am-spread"},r("strong",{},"After each cell"),r("span",{class:"am-muted"},i.nbytes===null?i.size:`up to ${i.size}`)),r("div",{class:"am-chart",role:"img","aria-label":o},t.map(({cell:l,nbytes:p,size:m})=>r("span",{title:`Cell ${l}: ${m}`,onclick:a&&(()=>a(l))},p===null?r("span",{class:"am-unmeasured"}):r("span",{style:`height: ${100*p/Math.max(i.nbytes??0,1)}%`})))),r("div",{class:"am-spread am-muted"},r("span",{},`cell ${n.cell}`),r("span",{},`cell ${s.cell}`)),e.length>0&&r("div",{class:"am-growing-list"},w(),r("code",{},e.join(", "))))}function w(){return r("span",{class:"am-badge",title:"Has grown in cell after cell"},"\u2197 growing")}var v=class{constructor(e,a){this.channel=e;this.host=a;this.result="";this.question=null}ask(e){this.result="",this.send({root:e,plan:null,changed:!1})}reset(){this.question=null,this.result=""}cancel(){if(this.question){let{root:e}=this.question;this.question=null,this.host.render(e===null?"free":`free ${e}`)}}confirmation(e){if(this.question?.root!==e)return null;let{plan:a,changed:n}=this.question,s=()=>{this.send({root:e,plan:null,changed:!0},a?.dropped)};return r("div",{class:"am-confirm","data-key":"question",role:"alertdialog","aria-label":"What goes"},a?B(a,n):r("div",{},"Waiting for the kernel\u2026"),r("div",{class:"am-buttons","data-key":"buttons"},a&&d({class:"am-primary","data-key":"confirm",onclick:s},"Confirm"),(a||!n)&&d({"data-key":"cancel",onclick:()=>this.cancel()},"Cancel")))}async send(e,a){this.question=e,this.host.render();try{let n=e.root===null?[]:[e.root],s=await this.channel.request("free",{targets:n,confirmed:a});if(this.question!==e)return;if(!s.done&&s.givesBack){e.plan=s,this.host.render("confirm");return}this.result=s.done?s.result:"There is nothing to free any more."}catch(n){this.host.fail(n)}this.question=null,this.host.render("free"),this.host.refresh()}};function B(t,e){let a=t.droppedText?["This drops ",r("code",{},t.droppedText)," and gives back "]:["This collects the garbage and gives back "];return[...e?[r("div",{},r("strong",{},"The history has changed since you were asked."))]:[],r("div",{},a,r("strong",{},t.size),". Your variables stay."),...t.notes.map(n=>r("div",{},n))]}function L({holder:t,title:e,size:a,rows:n,paging:s},i){return r("section",{class:"am-group","data-key":`group ${t}`,"aria-label":e},r("div",{class:"am-group-title"},r("strong",{},y(t),e),r("strong",{},a)),r("ul",{},n.map(o=>Q(o,i))),C(s,`roots of ${e}`,o=>i.turnRoots(t,o)))}function Q(t,e){let a=t.count>0&&e.isOpen(t.name),n=t.parts||`${t.count.toLocaleString("en")} buffers, largest ${t.largest}`,s=[t.takes,t.python,t.count>1?n:t.largest].filter(Boolean).join("; ");return r("li",{"data-key":`root ${t.name}`,"data-root":t.name,"data-holder":t.holder},r("div",{class:"am-root",onclick:()=>t.count>0&&e.toggleRoot(t.name)},t.count>0?z(a,`Buffers of ${t.label}`):r("span",{}),r("span",{class:"am-name",title:t.label},r("code",{},P(t.label,t.cell,e.reveal)),t.growing&&w()),r("span",{class:"am-about am-muted",title:s},s),r("span",{class:"am-holds",title:"The bytes of its buffers"},t.holds),r("span",{class:"am-frees am-muted",title:"How much of that freeing it gives back"},t.frees&&`frees ${t.frees}`),t.freeable&&d({class:"am-small am-row-action","data-key":`free ${t.name}`,"aria-label":`${t.label}: Free`,onclick:j(()=>e.free(t.name))},"Free")),e.confirmation(t.name),a&&O(t,e))}function O({name:t,label:e,buffers:a,paging:n},s){return r("div",{class:"am-buffers","data-key":"buffers"},a?r("ul",{},a.map(i=>F(i,s))):A(),n&&C(n,`buffers of ${e}`,i=>s.turnBuffers(t,i)))}function F(t,e){let a=e.reason(t.id);return r("li",{"data-key":`buffer ${t.id}`,"data-buffer":t.id},r("div",{class:"am-buffer",onclick:()=>e.toggleReason(t.id)},z(a!==void 0,`Why ${t.path} is alive`),r("code",{},t.path),r("span",{class:"am-holds"},t.size),r("span",{class:"am-about am-muted"},`${t.library} ${t.type} \xB7 ${t.devices}`,t.cell!==null&&[" \xB7 ",P(`cell ${t.cell}`,t.cell,e.reveal)])),a!==void 0&&r("div",{class:"am-reason"},I(a)))}function I(t){if(t===null||typeof t=="string")return[t===null?A():r("div",{},t)];let e=(a,n)=>r("div",{},r("span",{class:"am-muted"},`${a} `),r("code",{},n));return[...t.paths.map(a=>e("Held by",a)),...t.made?[e("Made in",t.made)]:[],...t.remedies.map(({leadIn:a,code:n})=>r("div",{},`${a}:`,r("pre",{class:"am-remedy"},n))),...t.notes.map(a=>r("div",{},a)),...t.command?[e(t.leadIn,t.command)]:[]]}function z(t,e){return d({class:"am-disclosure","aria-expanded":String(t),"aria-label":e})}function P(t,e,a){if(e===null||!a)return t;let n=`Go to cell ${e}`;return d({class:"am-link",title:n,onclick:j(()=>a(e))},t)}function C(t,e,a){let{page:n,size:s,total:i}=t;if(i<=s)return null;let o=Math.min((n+1)*s,i),l=(p,m,u,c)=>d({class:"am-small","data-key":m,"aria-label":`${m} ${e}`,"aria-disabled":String(!c),onclick:()=>c&&a(u)},p);return r("div",{class:"am-pager am-muted","data-key":"pager"},l("\u2039","Previous",n-1,n>0),r("span",{},`${n*s+1}\u2013${o} of ${i.toLocaleString("en")}`),l("\u203A","Next",n+1,o<i))}function A(){return r("div",{class:"am-muted am-waiting"},"Waiting for the kernel\u2026")}function j(t){return e=>{e.stopPropagation(),t()}}var q=`.arraymem-view {
  --am-text: var(--jp-ui-font-color1, currentColor);
  --am-muted: var(--jp-ui-font-color2, #767676);
  --am-surface: var(--jp-layout-color1, transparent);
  --am-line: rgb(128 128 128 / 25%);
  --am-tint: rgb(128 128 128 / 10%);
  --am-accent: var(--jp-brand-color1, #1976d2);
  --am-ink: rgb(255 255 255 / 55%);

  container-type: inline-size;
  color: var(--am-text);
  font: var(--jp-ui-font-size1, 13px) / 1.4 var(--jp-ui-font-family, system-ui, sans-serif);
  font-variant-numeric: tabular-nums;
}

.arraymem-live .arraymem-view {
  max-width: 860px;
  margin: 4px 0;
  border: 1px solid var(--am-line);
  border-radius: 6px;
}

.arraymem-live .am-body {
  max-height: 520px;
  overflow-y: auto;
}

.arraymem-view * {
  box-sizing: border-box;
}
.arraymem-view ul {
  margin: 0;
  padding: 0;
  list-style: none;
}
.arraymem-view strong {
  font-weight: 600;
}
.arraymem-view .am-muted {
  color: var(--am-muted);
}
.arraymem-view :focus-visible {
  outline: 2px solid var(--am-accent);
  outline-offset: 1px;
}

.arraymem-view code {
  padding: 0;
  background: none;
  color: inherit;
  font: 12px / 1.5 var(--jp-code-font-family, monospace);
  overflow-wrap: anywhere;
}

.am-spread,
.am-group-title {
  display: flex;
  justify-content: space-between;
  align-items: center;
  gap: 8px;
}

.am-stale :is(.am-device, .am-process, .am-body) {
  opacity: 0.55;
}

/* Holders */

.am-fill-user {
  background: #3b82c4;
}
.am-fill-library {
  background:
    radial-gradient(var(--am-ink) 1px, transparent 1.5px) 0 0 / 4px 4px,
    #8b6fc0;
}
.am-fill-native {
  background: repeating-linear-gradient(90deg, var(--am-ink) 0 1px, transparent 1px 4px), #6b7f8c;
}
.am-fill-traceback {
  background:
    repeating-linear-gradient(45deg, var(--am-ink) 0 1px, transparent 1px 5px),
    repeating-linear-gradient(-45deg, var(--am-ink) 0 1px, transparent 1px 5px), #d6584f;
}
.am-fill-output {
  background: repeating-linear-gradient(-45deg, var(--am-ink) 0 2px, transparent 2px 6px), #e39b2d;
}
.am-fill-garbage {
  background: repeating-linear-gradient(0deg, var(--am-ink) 0 1px, transparent 1px 4px), #5aa469;
}
.am-fill-part-buffers {
  background: #1f8a8a;
}
.am-fill-part-python {
  background: repeating-linear-gradient(45deg, var(--am-ink) 0 1px, transparent 1px 4px), #c0609b;
}
.am-fill-part-code {
  background: repeating-linear-gradient(90deg, var(--am-ink) 0 1px, transparent 1px 7px), #7d7466;
}
.am-fill-part-spare {
  background: repeating-linear-gradient(0deg, var(--am-ink) 0 2px, transparent 2px 5px), #8fae3c;
}
.am-fill-part-other,
.am-fill-unknown {
  background: rgb(128 128 128 / 35%);
  box-shadow: inset 0 0 0 1px #888;
}

.am-swatch {
  display: inline-block;
  width: 11px;
  height: 11px;
  margin-right: 6px;
  border-radius: 2px;
  vertical-align: -1px;
}

/* Controls */

.arraymem-view :is(button, select, input) {
  min-width: 0;
  height: 26px;
  border: 1px solid var(--jp-border-color1, var(--am-line));
  border-radius: 4px;
  background: var(--am-surface);
  color: inherit;
  font: inherit;
}

.arraymem-view button {
  flex: none;
  padding: 0 10px;
  cursor: pointer;
  white-space: nowrap;
}
.arraymem-view button:hover {
  border-color: var(--am-accent);
}
.arraymem-view .am-small {
  height: 22px;
  padding: 0 7px;
  font-size: 12px;
}
.arraymem-view button[aria-disabled='true'] {
  opacity: 0.45;
  cursor: default;
}

.arraymem-view .am-primary:not([aria-disabled='true']) {
  border-color: transparent;
  background: #1f6fbe;
  color: #fff;
  font-weight: 600;
}

.arraymem-view :is(.am-link, .am-disclosure) {
  height: auto;
  padding: 0;
  border: 0;
  background: none;
}
.arraymem-view .am-link {
  color: var(--jp-content-link-color, var(--am-accent));
}
.arraymem-view .am-link:hover {
  text-decoration: underline;
}
.arraymem-view .am-disclosure {
  width: 16px;
  height: 20px;
  color: var(--am-muted);
}

.am-disclosure::before {
  content: '';
  display: block;
  width: 5px;
  height: 5px;
  margin-left: 3px;
  border: solid currentColor;
  border-width: 0 1.5px 1.5px 0;
  transform: rotate(-45deg);
}

.am-disclosure[aria-expanded='true']::before {
  transform: rotate(45deg);
}

.am-badge {
  padding: 0 6px;
  border-radius: 8px;
  background: rgb(214 88 79 / 22%);
  font-size: 11px;
  white-space: nowrap;
}

/* Head */

.am-messages p {
  margin: 0;
  padding: 8px 12px;
  background: var(--am-tint);
  overflow-wrap: anywhere;
}
.am-messages .am-error {
  background: rgb(214 88 79 / 18%);
}
.arraymem-view .am-tip {
  margin: 0;
  padding: 0 12px 8px;
  font-size: 12px;
  overflow-wrap: anywhere;
}
.am-device,
.am-process {
  padding: 10px 12px 0;
}
.am-action {
  padding: 10px 12px;
}

.am-bar {
  display: flex;
  gap: 1px;
  height: 16px;
  margin: 5px 0;
  overflow: hidden;
  border-radius: 4px;
  background: var(--am-tint);
}

.am-bar > span {
  min-width: 3px;
}
.am-legend {
  display: flex;
  flex-wrap: wrap;
  gap: 1px 14px;
  font-size: 12px;
}
.am-legend .am-muted {
  margin-right: 4px;
}

.am-confirm {
  display: grid;
  gap: 6px;
  margin-top: 8px;
  padding: 8px 10px;
  border-left: 3px solid #e39b2d;
  border-radius: 4px;
  background: rgb(227 155 45 / 14%);
}

li > .am-confirm {
  margin: 2px 12px 8px;
}
.am-buttons {
  display: flex;
  gap: 6px;
}

.am-toolbar:not([hidden]) {
  display: grid;
  grid-template-columns: 1fr 1fr;
  gap: 5px;
  padding: 0 12px 10px;
  font-size: 12px;
}

.am-search {
  display: flex;
  grid-column: 1 / -1;
  gap: 5px;
  min-width: 0;
}
.am-search input {
  flex: 1;
  padding: 0 7px;
}
.arraymem-view .am-search button {
  height: 26px;
  font-size: 14px;
}

/* Rows: two lines when narrow, one when wide */

.am-group-title {
  padding: 5px 12px;
  border-top: 1px solid var(--am-line);
  background: var(--am-tint);
}
.am-group-title > :last-child {
  white-space: nowrap;
}

.am-root,
.am-buffer {
  display: grid;
  align-items: baseline;
  column-gap: 6px;
  padding: 4px 12px 4px 8px;
  cursor: pointer;
}

.am-root {
  grid-template: 'open name action holds' 'open about frees frees' / 12px minmax(0, 1fr) auto auto;
}
.am-buffer {
  grid-template: 'open name holds' 'open about about' / 12px minmax(0, 1fr) auto;
}
.am-root:hover,
.am-buffer:hover {
  background: var(--am-tint);
}
.am-disclosure {
  grid-area: open;
  align-self: start;
}
.am-name {
  grid-area: name;
  display: flex;
  flex-wrap: wrap;
  align-items: center;
  gap: 0 6px;
}
.am-about {
  grid-area: about;
  font-size: 11px;
}
.am-root .am-about {
  overflow: hidden;
  text-overflow: ellipsis;
  white-space: nowrap;
}
.arraymem-view .am-remedy {
  margin: 2px 0 4px 12px;
  white-space: pre-wrap;
  overflow-wrap: anywhere;
}
.am-holds {
  grid-area: holds;
  text-align: right;
  white-space: nowrap;
}
.am-frees {
  grid-area: frees;
  font-size: 11px;
  text-align: right;
  white-space: nowrap;
}
.arraymem-view .am-row-action {
  grid-area: action;
  justify-self: end;
  height: 20px;
  font-size: 11px;
}
.am-buffers {
  margin: 0 0 4px 14px;
  border-left: 1px solid var(--am-line);
}
.am-waiting {
  margin: 0;
  padding: 6px 12px;
}
.am-pager {
  display: flex;
  justify-content: center;
  align-items: center;
  gap: 8px;
  padding: 4px;
  font-size: 12px;
}

.am-reason {
  display: grid;
  gap: 3px;
  margin: 0 12px 6px 26px;
  padding: 6px 8px;
  border-radius: 4px;
  background: var(--am-tint);
  font-size: 12px;
}

/* History */

.am-history {
  padding: 10px 12px;
  border-top: 1px solid var(--am-line);
}
.am-history .am-muted {
  font-size: 11px;
}
.am-chart {
  display: flex;
  gap: 2px;
  height: 52px;
  margin: 6px 0 2px;
  border-bottom: 1px solid var(--am-line);
}
.am-chart > span {
  display: flex;
  flex: 1;
  align-items: end;
}
.am-chart > span > span {
  flex: 1;
  min-height: 1px;
  border-radius: 2px 2px 0 0;
  background: #7d93a8;
}
.am-chart > span > .am-unmeasured {
  height: 100%;
  background: repeating-linear-gradient(135deg, var(--am-line) 0 2px, transparent 2px 6px);
}
.am-chart > span:hover > span {
  background: var(--am-accent);
}
.am-growing-list {
  margin-top: 6px;
}
.am-growing-list code {
  margin-left: 6px;
}

@container (min-width: 560px) {
  .am-toolbar:not([hidden]) {
    grid-template-columns: minmax(180px, 1fr) repeat(4, auto);
  }
  .am-search {
    grid-column: auto;
  }
  .am-root {
    grid-template:
      'open name about action frees holds' / 12px minmax(0, 2fr) minmax(0, 3fr)
      44px 96px minmax(68px, auto);
  }
  .am-buffer {
    grid-template: 'open name about holds' / 12px minmax(0, 1fr) minmax(0, 1fr) 68px;
  }
  .am-about,
  .am-frees {
    font-size: 12px;
  }
}

@media (forced-colors: active) {
  .arraymem-view [class*='am-fill-'],
  .am-chart span {
    forced-color-adjust: none;
  }
}
`;var V=200,W=[["holds","Largest first"],["frees","Most freed first"],["newest","Newest first"],["name","By name"]],b=class{constructor(e){this.search=r("input",{type:"search",placeholder:"Search names, paths, dtypes","aria-label":"Search"});this.sort=r("select",{"aria-label":"Sort"});this.filters={holders:r("select",{"aria-label":"Holder"}),devices:r("select",{"aria-label":"Device"}),libraries:r("select",{"aria-label":"Library"})};let a=0;this.search.oninput=()=>{window.clearTimeout(a),a=window.setTimeout(()=>e({search:this.search.value}),V)},this.sort.onchange=()=>e({sort:this.sort.value});for(let[s,i]of Object.entries(this.filters))i.onchange=()=>e({[s]:i.value?i.value.split(","):[]});let n=d({class:"am-small",title:"Refresh","aria-label":"Refresh",onclick:()=>e({})},"\u21BB");this.node=r("div",{class:"am-toolbar"},r("div",{class:"am-search"},this.search,n),Object.values(this.filters),this.sort)}show(e,a){let n=i=>i.map(o=>[o,o]),s=(i,o,l)=>S(this.filters[i],[["",o],...l],a[i].join(","));s("holders","All holders",e.holders),s("devices","All devices",n(e.devices.map(i=>i.name))),s("libraries","All libraries",n(e.libraries)),S(this.sort,W,a.sort)}};function S(t,e,a){let s=e.some(([i])=>i===a)?e:[...e,[a,a]];g(t,s.map(([i,o])=>r("option",{value:i,"data-key":i},o))),t.value=a}var x=class{constructor(e,a){this.channel=e;this.options=a;this.head=r("div",{class:"am-head"});this.body=r("div",{class:"am-body"});this.toolbar=new b(e=>this.change({...e,pages:[]}));this.reasons=new Map;this.page=null;this.status=[];this.stale=!1;this.error="";this.asking=!1;this.askAgain=!1;this.query=a.query??$(),this.freeing=new v(e,{render:n=>this.render(n),refresh:()=>{this.refresh()},fail:n=>this.fail(n)}),this.node=r("div",{class:"arraymem-view tex2jax_ignore mathjax_ignore","data-lm-suppress-shortcuts":!0},r("style",{},q),this.head,this.toolbar.node,this.body),this.node.addEventListener("keydown",n=>{n.key==="Escape"&&this.freeing.cancel(),n.key!=="Tab"&&n.stopPropagation()}),this.render()}show(e){this.page=e,this.render()}clear(){this.page=null,this.error="",this.reasons.clear(),this.freeing.reset(),this.render()}setStatus(e,a){this.status=e,this.stale=a,a&&(this.error=this.freeing.result=""),this.render()}async refresh(){if(this.asking){this.askAgain=!0;return}this.asking=!0;try{let e=await this.channel.request("page",{query:this.query});this.show(e),this.options.onPage?.(e),this.refreshReasons(e)}catch(e){this.fail(e)}this.asking=!1,this.askAgain&&(this.askAgain=!1,await this.refresh())}change(e){this.query={...this.query,...e},this.error="",this.render(),this.refresh()}fail(e){e instanceof f||(this.error=e instanceof Error?e.message:String(e),this.render())}refreshReasons(e){let a=e.groups.flatMap(({rows:s})=>s),n=new Set(a.flatMap(s=>s.buffers??[]).map(s=>s.id));for(let s of[...this.reasons.keys()].filter(i=>n.has(i)))this.explain(s)}async explain(e){let a=await this.channel.request("why",{target:e}).catch(n=>n.message);this.reasons.has(e)&&(this.reasons.set(e,a),this.render())}controls(){let{open:e,pages:a}=this.query,n=(i,o)=>i.filter(([l])=>l!==o),s=i=>e.some(([o])=>o===i);return{isOpen:s,toggleRoot:i=>this.change({open:s(i)?n(e,i):[...e,[i,0]]}),turnBuffers:(i,o)=>this.change({open:[...n(e,i),[i,o]]}),turnRoots:(i,o)=>this.change({pages:[...n(a,i),[i,o]]}),reason:i=>this.reasons.get(i),toggleReason:i=>{this.reasons.delete(i)||(this.reasons.set(i,null),this.explain(i)),this.render()},free:i=>this.freeing.ask(i),confirmation:i=>this.freeing.confirmation(i),reveal:this.options.reveal}}render(e){let{page:a}=this,n=document.activeElement,s=this.node.contains(n);this.node.classList.toggle("am-stale",this.stale),this.toolbar.node.hidden=!a?.devices.length&&!a?.groups.length,g(this.head,this.messages(),a&&[...a.devices.map(E),a.process&&M(a.process),this.action(a),...a.tips.map(o=>r("p",{class:"am-tip am-muted"},o))]),g(this.body,a&&this.lists(a)),a&&this.toolbar.show(a,this.query);let i=[...this.node.querySelectorAll("button")].find(o=>o.dataset.key===e);e&&i&&(s||n===document.body)?i.focus():s&&n instanceof HTMLElement&&n!==document.activeElement&&n.focus({preventScroll:!0})}messages(){return r("div",{class:"am-messages","data-key":"messages",role:"status"},[...this.status,...this.page?.notes??[]].map(e=>r("p",{},e)),this.error&&r("p",{class:"am-error"},this.error))}action({summary:e,releasable:a}){let n=d({class:"am-primary","data-key":"free","aria-disabled":String(!a),onclick:()=>a&&this.freeing.ask(null)},a?`Free ${a}`:"Free");return r("section",{class:"am-action","data-key":"action"},r("div",{class:"am-spread"},r("span",{role:"status"},`${this.freeing.result} ${e}`),n),this.freeing.confirmation(null))}lists(e){let a=this.controls(),n=e.groups.length===0&&e.devices.length>0;return[...e.groups.map(s=>L(s,a)),n&&r("p",{class:"am-muted am-waiting"},"No buffer matches."),H(e,this.options.reveal)]}};function _({model:t,el:e}){let{token:a,query:n,page:s}=t.get("start"),i=new h(c=>t.send(c)),o=new x(i,{query:n}),l=`.${CSS.escape(a)}`,p=`${l}, .jp-OutputArea-child:has(${l}) { display: none !important; }`,m=r("div",{class:"arraymem-live"},r("style",{},p),o.node),u=()=>{i.abandonRequests(),m.remove()};return o.show(s),t.on("msg:custom",c=>i.receive(c)),t.on("comm_live_update",u),i.request("ping",{}).then(()=>e.append(m),u),u}var be={render:_};export{be as default};

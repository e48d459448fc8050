// Generated from labextension/src by make bundles. Do not edit.
var Ne=Symbol.for("jupyter-arraymem:host"),Be=globalThis;function re(e){return Be[Ne]?.(e)}function ae(e,t){let n=null,r=!1,a=!1,i=(p,d)=>{(d==="restarting"||d==="autorestarting"||d==="dead")&&(n=null,a=!0,t(d==="dead"?"dead":"restarted"))},o=(p,d)=>{let m=e.status==="dead"||a&&d==="connecting";a&&(a=d!=="connected"),(d==="connected"?r:!r&&!m)&&(r=!r,t(r?"lost":"found"))},l=(p,{header:d,parent_header:m})=>{let u="msg_type"in m?m.msg_type:null;if(d.msg_type==="comm_msg"||d.msg_type==="status"&&u){let g=n!==null&&n!==d.session;n=d.session,u==="shutdown_request"&&!a?t("ending"):g&&t("restarted")}},c=()=>t("dead");return e.statusChanged.connect(i),e.connectionStatusChanged.connect(o),e.iopubMessage.connect(l),e.disposed.connect(c),()=>{e.statusChanged.disconnect(i),e.connectionStatusChanged.disconnect(o),e.iopubMessage.disconnect(l),e.disposed.disconnect(c)}}var R=class extends Error{},N=class{constructor(t){this.send=t;this.waiting=new Map;this.prefix=Math.random().toString(36).slice(2);this.count=0}request(t,n){let r=`${this.prefix}-${++this.count}`;return new Promise((a,i)=>{this.send({...n,id:r,action:t}),this.waiting.set(r,{resolve:a,reject:i})})}receive(t){let{id:n,result:r,error:a}=t??{},i=typeof n=="string"?this.waiting.get(n):void 0;this.waiting.delete(n),typeof a=="string"?i?.reject(new Error(a)):i?.resolve(r)}abandonRequests(){this.waiting.forEach(t=>t.reject(new R)),this.waiting.clear()}};var B=class{constructor(t,n){this.refresh=t;this.leastWaitMs=n;this.previous=0;this.seconds=0;this.finishedAt=0}get notice(){return this.rest===0?null:`This heap is slow to walk (${this.seconds.toFixed(1)} s), so the report refreshes less often: every ${Math.ceil(this.rest)} s at most. \u21BB refreshes at once.`}record(t){this.seconds=t>1?t:Math.min(t,this.previous),this.previous=t,this.finishedAt=performance.now()}request(){this.cancel();let t=Math.max(this.finishedAt+this.rest*1e3-performance.now(),this.leastWaitMs);t>0?this.timer=setTimeout(this.refresh,t):this.refresh()}cancel(){clearTimeout(this.timer)}reset(){this.cancel(),this.previous=this.seconds=0}get rest(){return this.seconds>.5?this.seconds*10:0}};var ie="%pip install /path/to/the/clone",_e={"no document":"Open a notebook or a console to see its arrays.",none:"This document has no kernel. Select a Python kernel to see its arrays.",ending:"The kernel is restarting or shutting down.",dead:"The kernel has stopped. Restart it to see its arrays.",gone:"Its kernel has gone. Run the cell again for current figures.","not python":"This kernel is not Python. Switch to a Python kernel to see its arrays.","not installed":`This kernel cannot load jupyter-arraymem. Install it from a clone of its repository: ${ie}`,outdated:`This kernel's jupyter-arraymem is too old. Install it from a newer clone, then restart the kernel: ${ie}`,unloaded:"The extension was unloaded. To go on: %load_ext jupyter_arraymem"},ze=["none","ending","dead","gone","unloaded"];function _(e=null){let{cells:t=[],places:n={},gauges:r=[]}=e??{};return{status:{kind:"old",now:null},page:e,cells:t,places:n,gauges:r,message:null}}function le(e,t){let n=e.message?.kind==="crash"?e.message:null;switch(t.kind){case"restarted":return{..._(),message:oe(e)??n};case"connecting":return{...e,status:{kind:"old",now:null},message:n};case"occupied":return e.status.now?e:{...e,status:{kind:"busy",now:null,seconds:null}};case"silence":return e.status.kind==="busy"?{...e,status:{...e.status,isSilent:!0}}:e;case"lost":return{...e,status:{kind:"connection lost",now:null},message:n};case"absent":{let{cause:r}=t,a=ze.includes(r)?e:_(),i=r==="unloaded"?null:oe(e)??n;return{...a,status:{kind:"no kernel",now:null,cause:r},message:i}}case"news":return se(e,t.news);case"page":{let{page:r}=t,a=e.message?.kind==="failure"?null:e.message,i=r.moment.running&&e.gauges.length?void 0:r.gauges,{moment:o,cells:l,places:c}=r;return se({...e,page:r,message:a,places:c},{moment:o,cells:l,gauges:i})}case"message":{let{status:r}=e,a=t.message?.kind==="failure"&&r.kind==="live";return{...e,status:a?{kind:"old",now:r.now}:r,message:t.message}}}}function se(e,{moment:t,seconds:n,gauges:r,cells:a,places:i}){let{status:o,page:l,message:c}=e,p=o.now?.revision===t.revision&&o.now.running===t.running,d=p&&o.kind==="busy"&&n===void 0?o:null;return{status:t.running?{...d,kind:"busy",now:t,seconds:n??d?.seconds??null}:{kind:l?.moment.revision===t.revision?"live":"old",now:t},page:l,cells:a??e.cells,places:{...e.places,...i},gauges:r??e.gauges,message:p||!(o.now||t.running)?c:null}}function oe({status:e,gauges:t}){if(e.kind!=="busy"||e.seconds===null)return null;let n=e.now?.cell?`cell ${e.now.cell}`:"a cell",r=t.map(({label:a,size:i,limit_size:o,course:l})=>`${a} ${i}${o&&` of ${o}`} (${l})`);return{kind:"crash",text:`The kernel ended in ${n}. Last seen: ${r.join("; ")}.`}}function x({status:e}){return e.now!==null}function L(e){return x(e)&&e.status.kind!=="busy"}function z({cell:e,time:t}){let n=new Date(t*1e3),r=n.toDateString()===new Date().toDateString(),a=n.toLocaleString([],{timeStyle:"short",dateStyle:r?void 0:"medium"});return e===null?a:`cell ${e}, ${a}`}function ce({status:e,page:t}){let n=t?`As of ${z(t.moment)}.`:"";switch(e.kind){case"live":return t?.summary??"";case"busy":return t?`A cell is running. The rows are as of ${z(t.moment)}.`:"A cell is running. The rows come when the kernel is idle.";case"old":return!e.now||!t?`${n} Waiting for the kernel\u2026`.trim():e.now.revision===t.moment.revision?n:`${n} The kernel has moved on.`;case"no kernel":return`${n} ${_e[e.cause]}`.trim();case"connection lost":return`${n} The connection to the server is lost.`.trim()}}var De=1500,D=class{constructor(t){this.options=t;this.query=()=>{throw new Error("The session has no view.")};this.onChange=()=>{};this.request=null;this.isOwed=!1;this.channel=new N(n=>t.send(n)),this.pace=new B(()=>this.refresh(),t.settleMs),this.state=_(t.page)}get isWaiting(){return this.request!==null||this.isOwed&&x(this.state)}dispatch(t){["connecting","restarted","lost","absent"].includes(t.kind)&&(this.request=null,this.channel.abandonRequests(),this.pace.reset()),this.state=le(this.state,t),this.onChange()}receive(t){t?.moment?this.hear(t,this.options.follows()):this.channel.receive(t)}async greet(){await this.channel.request("ping",{}).then(t=>this.hear({moment:t},!1),()=>{})}want(){this.isOwed=!0,x(this.state)&&this.state.status.kind!=="busy"&&this.refresh(),this.onChange()}refresh(){this.pace.cancel(),this.request||this.ask()}hear(t,n){this.dispatch({kind:"news",news:t});let{status:r,page:a}=this.state;(t.next_in!==void 0||r.kind!=="busy")&&this.awaitReadings(t.next_in),r.kind==="busy"?this.pace.cancel():this.isOwed||t.moment.frees!==a?.moment.frees?this.refresh():r.kind==="old"&&n&&this.pace.request()}awaitReadings(t){if(clearTimeout(this.silence),t!==void 0){let n=2e3*t+De;this.silence=setTimeout(()=>this.dispatch({kind:"silence"}),n)}}async ask(){let t=this.request={};this.isOwed=!1,this.onChange();let n=await this.channel.request("page",{query:this.query()}).then(r=>r.moment?{kind:"page",page:r}:{kind:"absent",cause:"outdated"},r=>r instanceof R?null:{kind:"message",message:{kind:"failure",text:r.message}});n&&this.request===t&&(this.request=null,this.pace.cancel(),this.pace.record(n.kind==="page"?n.page.seconds??0:0),this.dispatch(n),this.isOwed&&this.want())}};function s(e,{onclick:t,...n},...r){let a=document.createElement(e);for(let[i,o]of Object.entries(n))(typeof o=="string"||o===!0)&&a.setAttribute(i,o===!0?"":o);return a.onclick=t??null,a.append(...me(r)),a}function b(e,...t){return s("button",{type:"button",...e},...t)}function E(e,t,...n){return b({...t,onclick:a=>{a.stopPropagation(),e&&t.onclick?.(a)},"aria-disabled":!e&&"true"},...n)}function C(e,t,...n){return E(e,{...t,onclick:a=>{je(),t.onclick?.(a)}},...n)}function je(){let e=new AbortController,t=n=>{n.detail>1?(n.preventDefault(),n.stopImmediatePropagation()):e.abort()};for(let n of["mousedown","mouseup","click","dblclick"])window.addEventListener(n,t,{capture:!0,signal:e.signal})}function y(e,t){return`${(100*e/(t||1)).toFixed(2)}%`}function T(e,...t){let n=me(t),r=[...e.childNodes],a=n.map(i=>{let o=r.findIndex(c=>de(c)===de(i)),[l]=o<0?[]:r.splice(o,1);return l?qe(l,i):i});r.forEach(i=>i.remove()),a.forEach((i,o)=>{e.childNodes[o]!==i&&e.insertBefore(i,e.childNodes[o]??null)})}function me(e){return e.flat().filter(t=>!!t).map(t=>typeof t=="string"?document.createTextNode(t):t)}function de(e){return`${e.nodeName} ${e instanceof HTMLElement?e.dataset.key??"":""}`}function qe(e,t){if(e instanceof HTMLElement&&t instanceof HTMLElement){for(let n of e.getAttributeNames().filter(r=>!t.hasAttribute(r)))e.removeAttribute(n);for(let{name:n,value:r}of t.attributes)e.getAttribute(n)!==r&&e.setAttribute(n,r);e.onclick=t.onclick,T(e,[...t.childNodes])}else e.nodeValue!==t.nodeValue&&(e.nodeValue=t.nodeValue);return e}function j(e){return s("span",{class:`am-swatch am-fill-${e}`,"aria-hidden":"true"})}function q(){return s("span",{class:"am-badge",title:"Has grown in cell after cell"},"\u2197 growing")}function $(e,t,n="disclosure"){return b({class:"am-disclosure","data-key":n,"aria-expanded":String(e),"aria-label":t})}function F(e,t,n){if(t===null||!n.host)return e;let r=()=>n.reveal(t);return E(!0,{class:"am-link",title:`Go to cell ${t}`,onclick:r},e)}function O({page:e,size:t,total:n},r,a,i=""){if(n<=t)return null;let o=Math.min((e+1)*t,n),l=(c,p,d,m)=>E(m,{class:"am-small","data-key":p,"aria-label":`${p} ${r}`,onclick:()=>a(d)},c);return s("div",{class:"am-pager am-muted","data-key":"pager"},l("\u2039","Previous",e-1,e>0),s("span",{},`${e*t+1}\u2013${o} of ${n.toLocaleString("en")}${i}`),l("\u203A","Next",e+1,o<n))}function S({state:e}){let t=e.status.kind==="busy"?"the cell to end":"the kernel",n=x(e)?`Waiting for ${t}\u2026`:"This needs the kernel.";return s("div",{class:"am-muted am-note"},n)}function G(e,t){let n=Math.max(1,...e);return Math.max(n,...t.map(r=>r&&n>=.25*r?r:0))}function pe({devices:e,process:t,gauges:n}){let r=o=>n.find(l=>l.label===o)?.limit??null,a=[...e.map(o=>Fe(o,r(o.name))),...t?[Ge(t,r("process"))]:[]],i=G(a.map(({segments:o})=>o.reduce((l,{nbytes:c})=>l+c,0)),a.map(o=>o.limit));return a.map(o=>Ie(o,i))}function Fe(e,t){let n={fill:"unknown",label:"In use, but in no array",size:""};return{name:e.name,figure:[s("strong",{},e.size),s("span",{class:"am-muted"}," in arrays")],segments:[...e.parts.map(r=>({...r,fill:r.holder})),...e.unexplained>0?[{...n,nbytes:e.unexplained}]:[]],limit:t,remarks:[e.allocator,e.peak,e.driver]}}function Ge({size:e,parts:t,peak:n,meanings:r=[]},a){let i=t.map(o=>({...o,fill:`part-${o.name}`}));return{name:"process",figure:[s("strong",{},e)],segments:i,limit:a,remarks:[...r,n]}}function Ie({name:e,figure:t,segments:n,limit:r,remarks:a},i){let o=n.filter(p=>p.size),l=o.map(({label:p,size:d})=>`${p} ${d}`).join(", "),c=Math.min(r??i,i);return s("section",{class:"am-device","data-key":`bar ${e}`},s("div",{class:"am-spread"},s("strong",{},e),s("span",{},t)),s("div",{class:"am-bar",style:`width: ${y(c,i)}`,role:"img","aria-label":`${e}: ${l}`},n.map(({fill:p,label:d,nbytes:m,size:u})=>s("span",{class:`am-fill-${p}`,style:`width: ${y(m,c)}`,title:u?`${d}: ${u}`:d}))),s("div",{class:"am-legend"},o.map(({fill:p,label:d,size:m})=>s("span",{},j(p),s("span",{class:"am-muted"},d),m))),a.map(p=>p&&s("div",{class:"am-muted am-remark"},p)))}var Ke=8,We=1.25;function ue(e){let{status:t,page:n,cells:r,gauges:a}=e.state,i=t.kind==="busy"?t.seconds:null,o=i!==null,l=a.find(f=>f.device===e.expansion.device)??Qe(a);if(!l||!(o||r.length))return null;let c=[l.nbytes,...l.points,...r.map(f=>f.uses[l.device]?.peak??0)],p=We*G(c,[l.limit]),d=r.reduce((f,v)=>(v.nbytes??-1)>(f?.nbytes??-1)?v:f,null),m=Math.ceil(r.length/(Ke-(o?3:0))),u=t.kind==="busy"&&!!t.isSilent,g=o&&!u||t.kind==="live",h=o&&u?"when last read":"in use";return s("section",{class:`am-chart ${g?"":"am-dated"}`,"data-key":"chart","aria-label":"Chart"},s("div",{class:"am-gauges"},a.map(f=>Ue(f,f===l,h,e))),s("div",{class:"am-plot"},Ve(l,p),r.map((f,v)=>{let M=(r.length-1-v)%m===0;return Ye(f,l,p,d?.nbytes??0,M,e)}),o&&Xe(l,p,t.now?.cell??null,i)),s("div",{class:"am-legend am-muted"},o&&s("span",{class:"am-course"},l.course),o&&u&&s("span",{},`No reading since ${ge(i)} into the cell`),r.length>0&&[I("after","after each cell"),I("peak","peak"),I("arrays",d?`arrays, up to ${d.size}`:"arrays")],r.some(f=>f.nbytes===null)&&I("unmeasured","not measured")),!!n?.growing.length&&s("div",{class:"am-growing"},q(),s("code",{},n.growing.join(", "))))}function Qe(e){return e.slice(0,-1).filter(n=>n.nbytes>0).sort((n,r)=>r.nbytes-n.nbytes)[0]??e[e.length-1]}function Ue(e,t,n,r){let a=()=>{r.expansion.device=e.device,r.render()};return b({class:"am-gauge","data-key":`gauge ${e.device}`,"aria-pressed":String(t),onclick:a},`${e.label} `,s("strong",{"data-live":e.device},e.size),s("span",{class:"am-muted"},` ${n}`))}function Ve({limit:e,limit_size:t},n){if(!e)return null;let r=e<=n;return s("div",{class:"am-limit","data-key":"limit"},s("div",{class:r?"am-near":"",style:`height: ${r?y(n-e,n):"auto"}`},`limit ${t}${r?"":" \u2191"}`))}function Ye({cell:e,nbytes:t,size:n,uses:r},{device:a,label:i},o,l,c,p){let d=r[a],{cells:m}=p.state,u=(h,f,v)=>s("span",{class:`am-${h}`,style:`height: ${y(f,v)}`}),g=`Cell ${e}: ${i} ${d?.text??"not measured"}; arrays ${n}`;return b({class:"am-column","data-key":`cell ${e}`,"data-cell":String(e),tabindex:e===m[m.length-1]?.cell?"0":"-1",title:g,"aria-label":g,onclick:()=>p.reveal(e)},s("span",{class:"am-use"},d?[u("peak",d.peak,o),u("after",d.after,o)]:u("unmeasured",1,1)),s("span",{class:"am-strip"},t===null?u("unmeasured",1,1):u("arrays",t,l)),s("span",{class:"am-number"},c&&String(e)))}function Xe({points:e},t,n,r){let a=e.map((o,l)=>`${y(l,e.length-1)} ${y(t-o,t)}`),i=ge(r);return s("div",{class:"am-running","data-key":"running"},s("span",{class:"am-use"},s("span",{class:"am-curve",style:`clip-path: polygon(0 100%, ${a.join()}, 100% 100%)`})),s("span",{class:"am-strip"}),s("span",{class:"am-number"},n===null?i:`cell ${n}, ${i}`))}function ge(e){return e<120?`${Math.floor(e)} s`:`${Math.floor(e/60)} min`}function I(e,t){return s("span",{},s("span",{class:`am-swatch am-${e}`}),t)}var Je=/^(.*?:) (%(?:live_arrays|config|pip|load_ext) .*)$/s;function K(e,{host:t}){let n=t?.insert;return s("div",{class:"am-code"},s("pre",{},e),s("span",{class:"am-buttons"},E(!0,{class:"am-small",onclick:Ze},"Copy"),n&&C(!0,{class:"am-small",title:"Add it as a new cell, without running it",onclick:()=>n(e)},"Insert")))}function k(e,t){let[,n,r]=Je.exec(e)??[];return r?[n,K(r,t)]:[e]}function Ze({target:e}){let t=e.closest(".am-code")?.querySelector("pre");t&&(getSelection()?.selectAllChildren(t),document.execCommand("copy"))}function fe(){return{holders:[],libraries:[],devices:[],minSize:0,search:"",sort:"holds",top:0,open:[],details:[],pages:[]}}var et=2e3,W=class{constructor(t){this.mode="part";this.listPage=0;this.parts=new Map;this.why=new Set;this.isExplained=t<=et}close({key:t,path:n}){for(let r of this.parts.has(t)?this.why:[])r!==n&&r.startsWith(n)&&this.why.delete(r);return this.parts.delete(t)}choose(t){this.mode=t,this.parts.clear(),this.why.clear()}},Q=class{constructor(t){this.roots=new Map;this.pages=new Map;this.closedGroups=new Set;this.groupsInFull=new Set;this.hasFigures=!0;this.device=null;this.narrowing={...fe(),...t}}narrow(t){this.narrowing={...this.narrowing,...t},this.pages.clear()}query(){let t=[...this.roots];return{...this.narrowing,pages:[...this.pages],open:t.flatMap(([n,r])=>r.mode==="list"?[[n,r.listPage]]:[]),details:t.map(([n,{mode:r,parts:a,why:i,isExplained:o}])=>({root:n,by:r==="list"?null:r,parts:[...a],why:o?[...i,n]:[...i]}))}}};function A(e,t){return!e.delete(t)&&e.add(t).has(t)}var U=class{constructor(t,n){this.session=t;this.render=n;this.question=null}ask(t){this.session.dispatch({kind:"message",message:null}),this.send({root:t,plan:null,wasConfirmed:!1})}forget(){this.question=null}cancel(){if(this.question&&he(this.question)){let{root:t}=this.question;this.question=null,this.render(t===null?"free":`free ${t}`)}}confirmation(t,n){if(this.question?.root!==t)return null;let{plan:r,wasConfirmed:a,revision:i}=this.question,o=r!==null&&i!==n.state.status.now?.revision,l=()=>{this.send({root:t,plan:null,wasConfirmed:!0},r)};return s("div",{class:"am-confirm","data-key":"question",role:"alertdialog","aria-label":"What goes"},o&&s("div",{},s("strong",{},"This is from before the last change. Confirm checks it again.")),r?tt(r,a&&!o,n):s("div",{},a?"Freeing\u2026":"Waiting for the kernel\u2026"),s("div",{class:"am-buttons","data-key":"buttons"},r&&C(L(n.state),{class:"am-primary","data-key":"confirm",onclick:l},"Confirm"),he(this.question)&&b({"data-key":"cancel",onclick:()=>this.cancel()},"Cancel")))}async send(t,n){this.question=t,this.render();let a={targets:t.root===null?[]:[t.root],confirmed:n?.dropped,offer:n?.offer};try{let i=await this.session.channel.request("free",a);i.done?this.finish(t,{kind:"result",text:i.result}):i.givesBack?this.question===t&&(t.plan=i,t.revision=this.session.state.status.now?.revision,this.render("confirm")):(this.finish(t,{kind:"result",text:"There is nothing to free any more."}),this.session.refresh())}catch(i){i instanceof R||(this.finish(t,{kind:"refusal",text:i.message}),this.session.refresh())}}finish(t,n){this.question=this.question===t?null:this.question,this.session.dispatch({kind:"message",message:n}),this.render("message")}};function he({plan:e,wasConfirmed:t}){return e!==null||!t}function tt(e,t,n){let r=e.droppedText?["This drops ",s("code",{},e.droppedText)," and gives back "]:["This collects the garbage and gives back "];return[t&&s("div",{},s("strong",{},"What would go has changed since you were asked.")),s("div",{},r,s("strong",{},e.size),". Your variables stay."),...e.notes.map(a=>s("div",{},k(a,n)))]}function be(e,t,n){let{state:r,freeing:a,expansion:i}=n,{status:o,page:l,message:c}=r,p=o.kind==="live",d={class:"am-primary","data-key":"free",onclick:()=>a.ask(null)};return[s("div",{class:"am-spread","data-key":"title"},l&&s("span",{class:"am-fold",onclick:()=>{i.hasFigures=!i.hasFigures,n.render()}},$(i.hasFigures,"Bars and chart")),s("strong",{class:"am-title",title:e},e),s("span",{class:"am-state",title:l?`As of ${z(l.moment)}`:void 0},o.kind),E(x(r),{class:"am-small",title:"Refresh","aria-label":"Refresh",onclick:t},"\u21BB")),s("div",{class:"am-spread am-headline","data-key":"headline"},l&&C(L(r)&&l.releasable!==null,d,p&&l.releasable?`Free ${l.releasable}`:"Free"),s("div",{},k(ce(r),n))),s("div",{class:c?`am-${c.kind}`:"","data-key":"message",role:"status",tabindex:"-1"},c&&k(c.text,n)),a.confirmation(null,n)]}var ve={ArrowUp:-1,ArrowDown:1},J={ArrowLeft:"false",ArrowRight:"true"},nt={ArrowLeft:-1,ArrowRight:1,Home:-1/0,End:1/0},Z=["Enter"," "];function ye(e,t){let n=!1,r=l=>{let{target:c,key:p}=l,d=c instanceof HTMLElement&&e.contains(c);if(Z.includes(p)&&!(l.repeat&&p===" ")&&(n=d&&!l.repeat&&!xe(l)),!!d){if(xe(l)){p==="Enter"&&t.handOver(l)&&(l.preventDefault(),l.stopPropagation());return}l.stopPropagation(),p==="Escape"?t.onEscape():c.matches(".am-disclosure")?rt(e,c,l):c.matches(".am-column")&&at(e,c,l)}},a=l=>{let{target:c,key:p}=l;c instanceof HTMLButtonElement&&e.contains(c)&&Z.includes(p)&&!n&&l.preventDefault()},i=new AbortController,o={capture:!0,signal:i.signal};return window.addEventListener("keydown",r,o),window.addEventListener("keypress",a,o),window.addEventListener("keyup",a,o),()=>i.abort()}function xe({ctrlKey:e,metaKey:t,altKey:n,shiftKey:r,key:a,target:i}){let o=a===" "&&i instanceof HTMLInputElement;return e||t||n||r&&Z.includes(a)&&!o}function rt(e,t,n){let{key:r}=n;if(r in ve||r in J){n.preventDefault();let a=[...e.querySelectorAll(".am-disclosure")];a[a.indexOf(t)+(ve[r]??0)]?.focus(),r in J&&t.getAttribute("aria-expanded")!==J[r]&&t.click()}}function at(e,t,n){let r=[...e.querySelectorAll(".am-column")],a=nt[n.key];a!==void 0?(n.preventDefault(),r[Math.max(0,Math.min(r.indexOf(t)+a,r.length-1))]?.focus()):n.key==="Tab"&&r[r.length-1]?.focus()}function P(e,t,n){let[,r]=t?.reasons.find(([i])=>i===e)??[],a=typeof r=="object"?it(r,n):r&&[k(r,n)];return s("div",{class:"am-reason","data-key":`reason ${e}`},a?a.map(i=>s("div",{},i)):S(n))}function it(e,t){let n=(i,o)=>[s("span",{class:"am-muted"},`${i} `),s("code",{},o)],r=[...e.paths.map(i=>n("Held by",i)),...e.made?[n("Made in",e.made)]:[]];if(t.state.status.kind==="no kernel")return[...r,["Remedies need the kernel."]];let a=[...r,...e.remedies.map(({leadIn:i,code:o})=>[`${i}:`,K(o,t)]),...e.notes.map(i=>k(i,t)),...e.command?[[`${e.leadIn}:`,K(e.command,t)]]:[]];return a.length?a:[["There is no remedy for this alone."]]}var st=5,ot=.02,ee=[211,168,36,275,345,100];function we(e,t){let n=[...ke(H(e),ot*e.nbytes,0,0)],r=Math.max(0,...n.map(({level:o})=>o+1)),a=({way:o,label:l,title:c,size:p,left:d,nbytes:m,level:u,hue:g})=>{let f=`${`left: ${y(d,e.nbytes)}; width: ${y(m,e.nbytes)}`}; --level: ${u}; --hue: ${g??ee[0]}`,v=s("span",{},l,s("span",{},` ${p}`));return s("span",{class:p?"":"am-rest",style:f,title:c,onclick:()=>t(o)},v)},i={class:"am-icicle","data-key":"icicle",style:`--levels: ${r}`};return r?s("div",{...i,"aria-hidden":"true"},n.map(a)):null}function*ke(e,t,n,r,a){let i=e[e.length-1];if(!i?.count||r===st)return;let o=(i.children??[]).filter(d=>d.nbytes>=t),l=n;for(let[d,m]of o.entries()){let{name:u,size:g,nbytes:h}=m,f={way:[...e,...H(m)],hue:a??ee[d%ee.length]};yield{...f,label:lt(u),title:`${m.path||u}: ${g}`,size:g,left:l,nbytes:h,level:r},yield*ke(f.way,t,l,r+1,f.hue),l+=h}let[c,p]=[i.count-o.length,n+i.nbytes-l];if(p>=t){let d=`${c.toLocaleString("en")} ${o.length?"more":"parts"}`;yield{way:e,label:d,title:`${i.path||i.name}: ${d}`,size:"",left:l,nbytes:p,level:r,hue:a}}}function H(e){let t=e.count===1&&e.children?.[0];return[e,...t?H(t):[]]}function lt(e){return e.replace(/^\['(.*)'\]$|^\./,"$1")}function Ee({top:e,notes:t},n,r,a){let i=m=>{let u=m.filter(g=>g.count>0);u.forEach(({key:g})=>r.parts.set(g,r.parts.get(g)??0)),u.some(g=>!g.children)&&a.ask()},o=m=>`part ${n.root} ${m.key}`,l=m=>A(r.why,m)?a.ask():a.render(),c=m=>{let u=h=>{r.parts.set(m.key,h),a.ask()},g=`parts of ${m.path||m.name}`;return s("div",{class:"am-below","data-key":"below"},m.children?s("ul",{},m.children.map(p)):S(a),m.paging&&O(m.paging,g,u,`; ${m.rest} more`))},p=m=>{let{key:u,path:g,name:h,size:f,about:v,count:M,nbytes:w}=m,ne=M>0&&r.parts.has(u),X=r.why.has(g),He=()=>{if(M===0&&g)return l(g);r.close(m)||i(H(m)),a.render()},Pe={class:"am-why",title:"Remedies","aria-label":`Remedies for ${g}`,"aria-expanded":String(X)};return s("li",{"data-key":u},s("div",{class:`am-part ${M?"":"am-leaf"}`,"data-part":g||h,title:g,onclick:He},M>0?$(ne,`Parts of ${g||h}`,o(m)):$(X,`Why ${g||h} is alive`,o(m)),s("span",{class:"am-label"},s("code",{},h),v&&s("span",{class:"am-muted"},` ${v}`)),M>0&&g&&E(!0,{...Pe,onclick:()=>l(g)},"\u22EE"),s("span",{class:"am-share"},s("span",{style:`width: ${y(w,e.nbytes)}`})),s("span",{class:"am-holds"},f)),X&&P(g,n,a),ne&&c(m))};return r.parts.has(e.key)||H(e).forEach(({key:m,children:u})=>u&&r.parts.set(m,0)),s("div",{class:"am-tree","data-key":"tree"},we(e,m=>{i(m),a.render(o(m[m.length-1]??e))}),t.map(m=>s("div",{class:"am-muted am-note"},m)),e.count>0&&c(e))}var ct=[["part","Parts"],["role","Roles"],["dtype","Dtypes"],["device","Devices"],["list","List"]];function $e(e,t,n){let r=n.state.page?.details.find(({root:i})=>i===e.name),a=t.mode==="list"?ut:pt;return s("div",{class:"am-inside","data-key":"inside"},(e.count>1||t.mode!=="part")&&mt(t,n),r?[a(e,r,t,n),dt(e,r,t,n)]:S(n))}function dt(e,t,n,r){let a=()=>{n.isExplained=!0,r.ask()};return n.isExplained?P(e.name,t,r):s("div",{class:"am-note"},b({class:"am-small",onclick:a},"Find remedies"))}function mt(e,t){let n=(t.state.page?.devices.length??0)>1;return s("div",{class:"am-modes","data-key":"modes",role:"group","aria-label":"Show by"},ct.filter(([r])=>r!=="device"||n||e.mode===r).map(([r,a])=>{let i=()=>{e.choose(r),t.ask()};return b({"data-key":r,"aria-pressed":String(e.mode===r),onclick:i},a)}))}function pt(e,t,n,r){return typeof t.tree=="string"?s("div",{class:"am-note"},k(t.tree,r)):t.tree?.by===n.mode?Ee(t.tree,t,n,r):S(r)}function ut(e,t,n,r){let a=i=>{n.listPage=i,r.ask()};return e.paging?s("div",{"data-key":"list"},s("ul",{},e.buffers?.map(i=>gt(i,t,n,r))),O(e.paging,`buffers of ${e.label}`,a)):S(r)}function gt(e,t,n,r){let{id:a,path:i,size:o,library:l,type:c,devices:p,cell:d}=e,m=()=>A(n.why,a)?r.ask():r.render();return s("li",{"data-key":`buffer ${a}`,"data-buffer":a},s("div",{class:"am-buffer",onclick:m},$(n.why.has(a),`Why ${i} is alive`),s("code",{},i),s("span",{class:"am-holds"},o),s("span",{class:"am-about am-muted"},`${l} ${c} \xB7 ${p}`,d!==null&&[" \xB7 ",F(`cell ${d}`,d,r)])),n.why.has(a)&&P(a,t,r))}var Se=["traceback","output","garbage"],te=8;function Me(e,t){let n=({holder:r})=>Se.includes(r)?0:1;return[...e].sort((r,a)=>n(r)-n(a)).map(r=>ht(r,t))}function ft({holder:e,rows:t,paging:n,small:r}){let a=n.total-(r?.count??0);return n.page>0?null:Se.includes(e)&&a>te?[te,`Show ${(n.total-te).toLocaleString("en")} more`]:r&&a<=t.length?[a,`Show ${r.text}`]:null}function ht(e,t){let{holder:n,title:r,size:a,rows:i,paging:o}=e,{closedGroups:l,groupsInFull:c,pages:p}=t.expansion,d=f=>()=>{A(f,n),t.render()},m=f=>{p.set(n,f),t.ask()},u=!l.has(n),[g,h]=!c.has(n)&&ft(e)||[i.length,null];return s("section",{class:"am-group","data-key":`group ${n}`,"aria-label":r},s("div",{class:"am-group-title",onclick:d(l)},$(u,r),s("strong",{},j(n),r),s("strong",{class:"am-holds"},a)),u&&[s("ul",{},i.slice(0,g).map(f=>bt(f,t))),h?s("div",{class:"am-pager"},b({class:"am-link",onclick:d(c)},h)):O(o,`roots of ${r}`,m)])}function bt(e,t){let{expansion:n,freeing:r,state:a}=t,i=n.roots.get(e.name),o=()=>{n.roots.delete(e.name)?t.render():(n.roots.set(e.name,new W(e.count)),t.ask())},l=e.parts||`${e.count.toLocaleString("en")} buffers, largest ${e.largest}`,c=[e.takes,e.python,e.count>1?l:e.largest].filter(Boolean).join("; ");return s("li",{"data-key":`root ${e.name}`,"data-root":e.name,"data-holder":e.holder},s("div",{class:"am-root",onclick:o},$(i!==void 0,`Buffers of ${e.label}`),s("span",{class:"am-name",title:e.label},s("code",{},F(e.label,e.cell,t)),e.growing&&q()),s("span",{class:"am-about am-muted",title:c},c),s("span",{class:"am-holds",title:"The bytes of its buffers"},e.holds),s("span",{class:"am-frees am-muted",title:"How much of that freeing it gives back"},e.frees&&`frees ${e.frees}`),e.freeable&&C(L(a),{class:"am-small am-row-action","data-key":`free ${e.name}`,"aria-label":`${e.label}: Free`,onclick:()=>r.ask(e.name)},"Free")),r.confirmation(e.name,t),i&&$e(e,i,t))}var Ce=`.arraymem-view {
  --am-text: var(--jp-ui-font-color1, currentColor);
  --am-muted: var(--jp-ui-font-color2, #767676);
  --am-surface: var(--jp-layout-color1, transparent);
  --am-line: rgb(128 128 128 / 25%);
  --am-tint: rgb(128 128 128 / 10%);
  --am-accent: var(--jp-brand-color1, #1976d2);
  --am-warn: #e39b2d;
  --am-bad: #d6584f;
  --am-ink: rgb(255 255 255 / 55%);

  container-type: inline-size;
  color: var(--am-text);
  font: var(--jp-ui-font-size1, 13px) / 1.4 var(--jp-ui-font-family, system-ui, sans-serif);
  font-variant-numeric: tabular-nums;
}

.arraymem-live .arraymem-view {
  min-width: 240px;
  max-width: 860px;
  margin: 4px 0;
  border: 1px solid var(--am-line);
  border-radius: 6px;
}

.arraymem-live .am-body {
  max-height: 560px;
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

.arraymem-view :is(code, pre) {
  margin: 0;
  padding: 0;
  border: 0;
  background: none;
  color: inherit;
  font: 12px / 1.5 var(--jp-code-font-family, monospace);
  overflow-wrap: anywhere;
}

.arraymem-view [hidden] {
  display: none;
}

.am-spread {
  display: flex;
  justify-content: space-between;
  align-items: center;
  gap: 8px;
}

/* A short cell passes without a flicker. */
.arraymem-view:not([data-state='live']) .am-dated {
  opacity: 0.7;
  transition: opacity 0.2s 0.4s;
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

.am-buttons {
  display: flex;
  gap: 5px;
}

.arraymem-view .am-note {
  margin: 0;
  padding: 4px 12px;
  font-size: 12px;
  overflow-wrap: anywhere;
}

.am-code {
  display: flex;
  flex-wrap: wrap;
  justify-content: end;
  align-items: start;
  gap: 3px 8px;
  margin-top: 3px;
  padding: 3px 3px 3px 7px;
  border: 1px solid var(--am-line);
  border-radius: 4px;
  background: var(--am-surface);
  color: var(--am-text);
}
.arraymem-view .am-code pre {
  flex: 1 1 auto;
  padding-top: 2px;
  white-space: pre-wrap;
}

/* Head */

.am-head {
  position: relative;
  padding: 8px 12px;
  border-bottom: 1px solid var(--am-line);
}
#arraymem-sidebar .am-head {
  position: sticky;
  top: 0;
  z-index: 2;
  max-height: 70vh;
  overflow-y: auto;
  background: var(--am-surface);
}
#arraymem-sidebar {
  scroll-padding-top: 90px;
}

.arraymem-view[aria-busy='true'] .am-head::after {
  content: '';
  position: absolute;
  inset: auto 0 0;
  height: 2px;
  background: linear-gradient(90deg, transparent, var(--am-accent), transparent) 0 / 40% no-repeat;
  opacity: 0;
  animation: am-wait 1.2s 0.25s linear infinite;
}
@keyframes am-wait {
  from {
    opacity: 1;
    background-position: -70%;
  }
  to {
    opacity: 1;
    background-position: 170%;
  }
}

.am-fold {
  display: flex;
  margin: 0 -6px 0 -4px;
}
.am-title {
  flex: 1;
  overflow: hidden;
  text-overflow: ellipsis;
  white-space: nowrap;
}

.am-state {
  --am-dot: var(--am-bad);
  color: var(--am-muted);
  font-size: 12px;
  white-space: nowrap;
}
.am-state::before {
  content: '';
  display: inline-block;
  width: 8px;
  height: 8px;
  margin-right: 5px;
  border-radius: 50%;
  background: var(--am-dot);
}
[data-state='live'] .am-state {
  --am-dot: #3fa45b;
}
[data-state='busy'] .am-state {
  --am-dot: var(--am-accent);
}
[data-state='old'] .am-state {
  --am-dot: var(--am-warn);
}

.am-headline {
  flex-direction: row-reverse;
  min-height: 37px;
  margin-top: 3px;
  overflow-wrap: anywhere;
}
.am-headline > div {
  flex: 1;
}
@container (max-width: 420px) {
  .am-headline {
    display: flow-root;
    min-height: 51px;
    margin-top: 6px;
    font-size: 12px;
  }
  .am-headline > button {
    float: right;
    margin-left: 8px;
  }
}

.am-confirm,
.am-result,
.am-refusal,
.am-crash,
.am-failure {
  --am-edge: var(--am-bad);
  display: grid;
  grid-template-columns: minmax(0, 1fr);
  gap: 6px;
  margin-top: 6px;
  padding: 6px 10px;
  border-left: 3px solid var(--am-edge);
  border-radius: 4px;
  background: color-mix(in srgb, var(--am-edge) 14%, transparent);
  overflow-wrap: anywhere;
}
.am-confirm {
  --am-edge: var(--am-warn);
}
.am-result {
  --am-edge: #3fa45b;
}
.arraymem-view [role='status'] {
  outline: none;
}
li > .am-confirm {
  margin: 2px 12px 8px;
}

.am-toolbar {
  display: flex;
  flex-wrap: wrap;
  gap: 5px;
  padding: 0 12px 10px;
  font-size: 12px;
}
.am-toolbar input {
  flex: 6 1 280px;
  padding: 0 7px;
}
.am-toolbar select {
  flex: 1 1 100px;
}
.am-limits {
  display: flex;
  flex: 1 0 100%;
  flex-wrap: wrap;
  gap: 5px;
}
.am-limits:empty {
  display: none;
}
.arraymem-view .am-chip {
  border-color: var(--am-warn);
  border-radius: 11px;
  background: color-mix(in srgb, var(--am-warn) 14%, transparent);
}
`;var Te=`/* Holders */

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

/* Bars */

.am-figures {
  display: grid;
  grid-template-columns: minmax(0, 1fr);
  padding-bottom: 10px;
}
.am-device,
.am-chart {
  padding: 8px 12px 0;
}

.am-bar {
  display: flex;
  gap: 1px;
  height: 14px;
  margin: 3px 0 4px;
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
  gap: 0 10px;
}
.am-legend,
.am-remark {
  font-size: 11px;
}
.am-legend .am-swatch {
  width: 9px;
  height: 9px;
  margin-right: 4px;
  vertical-align: 0;
}
.am-legend .am-muted {
  margin-right: 4px;
}

.am-warnings {
  grid-column: 1 / -1;
  background: color-mix(in srgb, var(--am-warn) 14%, transparent);
}
.am-tips {
  border-top: 1px solid var(--am-line);
}
:is(.am-warnings, .am-tips) > div {
  margin: 8px 12px;
  font-size: 12px;
  overflow-wrap: anywhere;
}

/* Chart */

.am-chart {
  --am-use: 58px;
}
.am-gauges {
  display: flex;
  flex-wrap: wrap;
  gap: 0 12px;
}
.arraymem-view .am-gauge {
  height: 20px;
  padding: 0;
  border-width: 0 0 2px;
  border-color: transparent;
  border-radius: 0;
  background: none;
}
.arraymem-view .am-gauge[aria-pressed='true']:not(:only-child) {
  border-color: var(--am-accent);
}

.am-plot {
  position: relative;
  display: flex;
  gap: 1px;
  margin-top: 2px;
}
.arraymem-view .am-column,
.am-running {
  display: grid;
  flex: 1 1 0;
  grid-template: var(--am-use) 18px 15px / minmax(0, 1fr);
  height: auto;
  padding: 0;
  border: 0;
  border-radius: 0;
  background: none;
}
.arraymem-view .am-column {
  max-width: 44px;
}
.am-running {
  flex: 1 0 40%;
}
.arraymem-view .am-column:hover {
  background: var(--am-tint);
}
/* The keyboard brings up no tooltip, so a caption takes the legend's place. */
.am-plot:has(:focus-visible) + .am-legend {
  visibility: hidden;
}
.am-column:focus-visible::after {
  content: attr(aria-label);
  position: absolute;
  inset: 100% 0 auto;
  z-index: 1;
  margin-top: 3px;
  padding: 2px 6px;
  border: 1px solid var(--am-line);
  border-radius: 4px;
  background: var(--jp-layout-color1, Canvas);
  font-size: 11px;
  text-align: left;
  white-space: normal;
}

.am-use,
.am-strip {
  position: relative;
  border-bottom: 1px solid var(--am-line);
}
.am-strip {
  margin-top: 3px;
}
:is(.am-use, .am-strip) > span {
  position: absolute;
  inset: auto 0 0;
}
.am-after {
  background: #7d93a8;
}
.am-peak {
  background: color-mix(in srgb, var(--am-warn) 55%, transparent);
}
.am-arrays {
  background: #1f8a8a;
}
.am-unmeasured {
  background: repeating-linear-gradient(135deg, #8888 0 1px, transparent 1px 4px);
}
.am-curve {
  height: 100%;
  background: var(--am-accent);
}
.am-number {
  justify-self: center;
  color: var(--am-muted);
  font-size: 10px;
  line-height: 15px;
  white-space: nowrap;
}

.am-limit {
  position: absolute;
  inset: 0 0 auto;
  height: var(--am-use);
  color: var(--am-muted);
  font-size: 10px;
  line-height: 11px;
  pointer-events: none;
}
.am-limit .am-near {
  border-bottom: 1px dashed var(--am-bad);
}
.am-course {
  flex-basis: 100%;
  color: var(--am-text);
}
.am-growing {
  margin-top: 4px;
}
.am-growing code {
  margin-left: 6px;
}

@container (min-width: 640px) {
  .am-figures:has(.am-bars + .am-chart) {
    grid-template-columns: minmax(0, 3fr) minmax(0, 2fr);
  }
}

@media (forced-colors: active) {
  .am-figures span,
  .am-icicle span,
  .am-swatch {
    forced-color-adjust: none;
  }
}
`;var Re=`/* Rows: two lines when narrow, one when wide */

.am-group-title,
.am-root,
.am-buffer {
  display: grid;
  align-items: baseline;
  column-gap: 6px;
  padding: 3px 12px 3px 8px;
  cursor: pointer;
}
.am-group-title {
  grid-template: 'open name holds' / 12px minmax(0, 1fr) auto;
  border-top: 1px solid var(--am-line);
  background: var(--am-tint);
}
.am-root {
  grid-template: 'open name action holds' 'open about frees frees' / 12px minmax(0, 1fr) auto auto;
}
.am-buffer {
  grid-template: 'open name holds' 'open about about' / 12px minmax(0, 1fr) auto;
}
:is(.am-root, .am-buffer, .am-part):hover {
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
.am-pager {
  display: flex;
  justify-content: center;
  align-items: center;
  gap: 8px;
  padding: 4px;
  font-size: 12px;
}

.arraymem-view .am-pager .am-link {
  flex: initial;
  white-space: normal;
  overflow-wrap: anywhere;
}

.am-reason {
  display: grid;
  grid-template-columns: minmax(0, 1fr);
  gap: 5px;
  overflow-wrap: anywhere;
  margin: 4px 12px 6px 8px;
  padding: 6px 8px;
  border-radius: 4px;
  background: var(--am-tint);
  font-size: 12px;
}

/* Inside a root */

.am-inside {
  margin: 0 0 6px 14px;
  border-left: 1px solid var(--am-line);
}
.arraymem-view .am-inside .am-note {
  padding-left: 8px;
  font-size: 11px;
}

.am-modes {
  display: flex;
  flex-wrap: wrap;
  gap: 2px;
  padding: 2px 12px 4px 8px;
}
.arraymem-view .am-modes button {
  height: 20px;
  padding: 0 7px;
  border-color: transparent;
  border-radius: 10px;
  background: none;
  color: var(--am-muted);
  font-size: 11px;
}
.arraymem-view .am-modes [aria-pressed='true'] {
  background: color-mix(in srgb, var(--am-accent) 20%, transparent);
  color: inherit;
}

.am-icicle {
  position: relative;
  height: calc(var(--levels) * 18px);
  margin: 0 12px 2px 8px;
}
.am-icicle > span {
  container-type: inline-size;
  position: absolute;
  top: calc(var(--level) * 18px);
  height: 17px;
  border-right: 1px solid transparent;
  border-radius: 2px;
  background: hsl(var(--hue) 62% 52% / calc(56% - var(--level) * 7%)) padding-box;
  font-size: 11px;
  line-height: 17px;
  cursor: pointer;
}
.am-icicle > .am-rest {
  background-image: repeating-linear-gradient(90deg, transparent 0 4px, #8882 4px 5px);
}
.am-icicle > span:hover {
  background-color: hsl(var(--hue) 62% 52% / 80%);
}
.am-icicle > span > span {
  display: block;
  padding: 0 3px;
  overflow: hidden;
  text-overflow: ellipsis;
  white-space: nowrap;
}
@container (max-width: 112px) {
  .am-icicle > span > span > span {
    display: none;
  }
}
@container (max-width: 34px) {
  .am-icicle > span > span {
    display: none;
  }
}

.am-part {
  position: relative;
  display: flex;
  align-items: center;
  gap: 2px;
  padding: 0 12px 0 4px;
  font-size: 12px;
  cursor: pointer;
}
.am-below .am-below {
  margin-left: 9px;
}
.am-label {
  flex: 1;
  min-width: 0;
  overflow: hidden;
  font-size: 11px;
  text-overflow: ellipsis;
  white-space: nowrap;
}
.am-leaf .am-disclosure::before {
  width: 4px;
  height: 4px;
  margin-left: 4px;
  border-width: 2px;
  border-radius: 50%;
  opacity: 0.5;
}
.am-part .am-holds {
  min-width: 58px;
}
.am-share {
  flex: none;
  width: 10cqw;
  height: 6px;
  margin: 0 4px;
  border-radius: 3px;
  background: var(--am-tint);
}
.am-share > span {
  display: block;
  height: 100%;
  border-radius: 3px;
  background: #3b82c4;
}
.arraymem-view .am-why {
  position: absolute;
  right: 0;
  width: 12px;
  height: 18px;
  padding: 0;
  border: 0;
  background: none;
  color: var(--am-muted);
}
.arraymem-view .am-why:is(:hover, [aria-expanded='true']) {
  background: var(--am-line);
  color: inherit;
}

@container (min-width: 560px) {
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
`;var wt=200,kt=[["holds","Largest first"],["frees","Most freed first"],["newest","Newest first"],["name","By name"]],V=class{constructor(t){this.change=t;this.search=s("input",{type:"search",placeholder:"Search names, paths, dtypes","aria-label":"Search"});this.sort=s("select",{"aria-label":"Sort"});this.filters={holders:s("select",{"aria-label":"Holder"}),devices:s("select",{"aria-label":"Device"}),libraries:s("select",{"aria-label":"Library"})};this.remarks=s("div",{class:"am-limits"});let n=0;this.search.oninput=()=>{window.clearTimeout(n),n=window.setTimeout(()=>t({search:this.search.value}),wt)},this.sort.onchange=()=>t({sort:this.sort.value});for(let[a,i]of Object.entries(this.filters))i.onchange=()=>t({[a]:i.value?i.value.split(","):[]});let r=[...Object.values(this.filters),this.sort];this.node=s("div",{class:"am-toolbar"},this.search,r,this.remarks)}show(t,n,r){let a=o=>o.map(l=>[l,l]),i=(o,l,c)=>{Le(this.filters[o],[["",l],...c],n[o].join(","));let p=c.length<2&&n[o].length===0;this.filters[o].hidden=p&&document.activeElement!==this.filters[o]};i("holders","All holders",t.holders),i("devices","All devices",a(t.deviceNames)),i("libraries","All libraries",a(t.libraries)),Le(this.sort,kt,n.sort),T(this.remarks,t.limits.map(({field:o,label:l})=>b({...{class:"am-small am-chip","data-key":o,onclick:()=>this.change({[o]:0})},"aria-label":`${l}: clear`},`${l} \xD7`)),r)}};function Le(e,t,n){let a=t.some(([i])=>i===n)?t:[...t,[n,n]];T(e,a.map(([i,o])=>s("option",{value:i,"data-key":i},o))),e.value!==n&&(e.value=n)}var Y=class{constructor(t,n,r){this.session=t;this.host=n;this.head=s("div",{class:"am-head"});this.figures=s("div",{class:"am-figures"});this.body=s("div",{class:"am-body am-dated"});this.title="Live arrays";this.isNarrowing=!1;this.expansion=new Q(r),this.freeing=new U(t,a=>this.render(a)),this.toolbar=new V(a=>{this.expansion.narrow(a),this.isNarrowing=!0,t.want()}),this.node=s("div",{class:"arraymem-view tex2jax_ignore mathjax_ignore"},s("style",{},Ce+Te+Re),this.head,this.figures,this.toolbar.node,this.body),this.dispose=ye(this.node,{onEscape:()=>this.freeing.cancel(),handOver:a=>n()?.press(a)??!1}),t.query=()=>this.expansion.query(),t.onChange=()=>this.render(),this.render()}setTitle(t){this.title=t||"Live arrays",this.render()}render(t){let n=document.activeElement,r=this.node.contains(n);this.draw();let i=(t?[...this.node.querySelectorAll("[data-key]")]:[]).find(o=>o.dataset.key===t);i&&(r||n?.contains(this.node))?i.focus():r&&n instanceof HTMLElement&&n!==document.activeElement&&n.focus({preventScroll:!0})}draw(){let{session:t,expansion:n}=this,{state:r,isWaiting:a}=t,{page:i}=r,o=this.context();x(r)||this.freeing.forget(),this.isNarrowing&&(this.isNarrowing=a||!x(r)),this.node.dataset.state=r.status.kind,this.node.setAttribute("aria-busy",String(a)),T(this.head,be(this.title,()=>t.refresh(),o));let l=[r.status.kind==="old"&&t.pace.notice,...i?.warnings??[]];T(this.figures,Oe("am-warnings",l,o),i&&n.hasFigures&&s("div",{class:"am-bars am-dated","data-key":"bars"},pe(i)),n.hasFigures&&ue(o)),this.toolbar.node.hidden=!i||!(Ae(i)||this.isNarrowed()),i&&this.toolbar.show(i,n.narrowing,this.isNarrowing?S(o):null),T(this.body,i&&this.lists(i,o))}lists(t,n){let r=t.groups.length===0&&Ae(t),a=t.notes.filter(l=>!t.warnings.includes(l)),i=n.state.status.kind==="live",o=t.limits.length?" within the limit above":"";return[...Me(t.groups,n),r&&s("p",{class:"am-muted am-note"},`No buffer matches${o}.`),Oe("am-tips",[...t.tips,...a,i&&this.session.pace.notice],n)]}isNarrowed(){let{search:t,holders:n,devices:r,libraries:a}=this.expansion.narrowing;return[t,n,r,a].some(i=>i.length>0)}context(){let{session:t,expansion:n,freeing:r}=this,a=this.host();return{state:t.state,expansion:n,freeing:r,host:a,render:i=>this.render(i),ask:()=>t.want(),reveal:i=>{let o=t.state.places[i];if(a&&o&&!a.reveal(i,o)){let l=`Cell ${i} is not in this document.`;t.dispatch({kind:"message",message:{kind:"refusal",text:l}})}}}}};function Oe(e,t,n){let r=t.map(a=>a&&s("div",{},k(a,n)));return r.some(Boolean)&&s("div",{class:e,"data-key":e},r)}function Ae(e){return e.groups.length>0||e.libraries.length>0}var Et=150;function $t({model:e,el:t}){let{token:n,query:r,page:a}=e.get("start"),i=!1,o=!1,l=w=>e.send(w),c=new D({send:l,follows:()=>i,settleMs:Et,page:a}),p=new Y(c,()=>re(t),r),d=`.${CSS.escape(n)}`,m=`${d}, .jp-OutputArea-child:has(${d}) { display: none !important; }`,u=s("div",{class:"arraymem-live"},s("style",{},m),p.node),g=new IntersectionObserver(w=>{i=w[w.length-1]?.isIntersecting??!1,p.render()});g.observe(u);let h=()=>{!u.parentNode&&x(c.state)&&(t.append(u),p.render())},f=()=>{o=!0,c.dispatch({kind:"absent",cause:"gone"})},v=e.widget_manager?.kernel,M=v?.connectionStatusChanged&&ae(v,w=>{o||w!=="lost"&&w!=="found"?f():w==="lost"?c.dispatch({kind:"lost"}):(c.dispatch({kind:"connecting"}),c.greet().then(h))});return e.on("msg:custom",w=>{o||(c.receive(w),h())}),e.on("comm_live_update",f),c.greet().then(h),()=>{f(),M?.(),g.disconnect(),p.dispose(),u.remove()}}var lr={render:$t};export{lr as default};
